"""What is said in a chat, in no platform's terms."""
