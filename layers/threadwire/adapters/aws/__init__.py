"""The ports on AWS's services and on Lambda itself."""
