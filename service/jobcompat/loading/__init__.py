"""A release from files, source or git, for the library, the client and the command line alike."""
