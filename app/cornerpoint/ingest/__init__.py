"""Reading a user's folders, tables and diagram files. Nothing here talks to the service."""
