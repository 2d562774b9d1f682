"""The shapes of graph objects, proposals and stored records. No I/O."""
