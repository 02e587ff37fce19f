"""Files that appear whole, their checksums and permissions, the cache, and the checkpoint store."""
