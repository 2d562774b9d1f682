"""Questions put to the memory: context, why and coupling."""
