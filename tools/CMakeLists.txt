# The clpool command.
