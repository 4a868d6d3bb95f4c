"""Designs, the replicate runner, rate fits, data readers and the cancer study."""
