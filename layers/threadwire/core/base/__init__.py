"""What every subject uses: text, limits, stored records, metrics, and the ports to AWS."""
