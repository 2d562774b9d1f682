"""Read-only queries: task context, why, impact, coupling, Cypher, export and hook notes."""
