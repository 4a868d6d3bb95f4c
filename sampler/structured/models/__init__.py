"""The examples of the framework, one file each."""
