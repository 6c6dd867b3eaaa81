"""From a profile, a config file and the command line to checked settings."""
