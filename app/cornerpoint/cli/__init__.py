"""The commands: each parses its arguments, calls the client or a service, and prints."""
