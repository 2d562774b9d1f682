"""The weights of the signals that locate a task, as pairs: (short request, long report).

All but those for a file's role were fitted, as `docs/benchmarks.md` says.
"""

Table = dict[str, tuple[float, float]]

FILE_WEIGHTS: Table = {
    "best_text": (0.8, 1.1),
    "best_title": (0.0, 0.7),
    "best_title_name": (0.4, 0.8),
    "called": (0.3, 1.7),
    "claims": (0.2, 0.6),
    "defined": (2.3, 1.0),
    "file_name": (0.1, 0.7),
    "frame": (2.3, 2.9),
    "mentioned": (2.0, 1.9),
    "message": (0.4, 0.1),
    "messages": (2.5, 0.9),
    "path": (0.0, 0.7),
    "path_words": (1.6, 0.0),
    "size": (0.1, 0.0),
    "text": (1.7, 1.4),
    "title": (0.6, 0.9),
    "title_defined": (0.7, 1.0),
    "named": (6, 1),
    "sample": (-1, -1),
    "test": (-4.5, -6),
    "other": (-2, -2),
    "doc": (-3, -3),
    "generated": (-8, -8),
}
SYMBOL_WEIGHTS: Table = {
    "called": (3.1, 3.0),
    "defined": (0.4, 0.7),
    "file": (0.6, 0.6),
    "frame": (2.6, 3.3),
    "function": (3.3, 3.6),
    "mentioned": (2.4, 3.0),
    "message": (1.6, 0.8),
    "name": (0.5, 0.6),
    "owner": (1.4, 0.9),
    "size": (0.8, 0.3),
    "text": (3.6, 2.7),
    "title": (0.5, 0.2),
    "title_defined": (1.0, 0.0),
    "title_name": (0.6, 1.2),
}
TEST_WEIGHTS: Table = {
    "co_change": (3.8, 3.2),
    "file_name": (1.1, 0.7),
    "has_cases": (0.6, 0.0),
    "imports": (1.1, 0.4),
    "messages": (3.0, 3.3),
    "namesake": (0.2, 0.5),
    "path": (0.0, 0.4),
    "path_words": (1.3, 0.7),
    "size": (0.4, -0.5),
    "text": (2.2, 3.8),
    "title": (0.7, 2.0),
}
