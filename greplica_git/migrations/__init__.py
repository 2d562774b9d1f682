"""All that exists to open what earlier releases stored.

Ledger files and mined files are read as they were written. The index, the graph and the caches
are rebuilt when their layout changes, so they need nothing here.
"""
