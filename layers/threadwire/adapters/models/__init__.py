"""The models that hosted agents run on."""
