"""What each signal weighs: in a request of a few words, and in a long report.

All but those for a file's role were fitted, as `docs/benchmarks.md` says.
"""

Table = dict[str, tuple[float, float]]

FILES: Table = {
    "best_text": (1.0, 1.0),
    "best_title": (0.0, 0.3),
    "best_title_name": (0.4, 0.9),
    "claims": (0.2, 0.7),
    "defined": (2.2, 1.3),
    "file_name": (0.0, 0.7),
    "frame": (2.1, 2.7),
    "mentioned": (2.1, 1.9),
    "message": (0.9, 0.3),
    "messages": (2.6, 0.9),
    "path": (0.0, 0.7),
    "path_words": (1.7, 0.2),
    "size": (0.1, 0.0),
    "text": (1.7, 1.5),
    "title": (0.7, 1.4),
    "title_defined": (0.7, 1.0),
    "named": (6, 1),
    "sample": (-1, -1),
    "test": (-4.5, -6),
    "other": (-2, -2),
    "doc": (-3, -3),
    "generated": (-8, -8),
}
SYMBOLS: Table = {
    "defined": (0.6, 0.8),
    "file": (0.6, 0.6),
    "frame": (2.7, 3.4),
    "function": (3.3, 3.5),
    "mentioned": (2.4, 3.0),
    "message": (1.6, 0.8),
    "name": (0.5, 0.6),
    "owner": (1.5, 0.9),
    "size": (0.8, 0.3),
    "text": (3.8, 3.1),
    "title": (0.3, 0.0),
    "title_defined": (0.9, 0.0),
    "title_name": (0.8, 1.4),
}
TESTS: Table = {
    "activity": (0.5, 0.2),
    "beside": (0.4, 0.1),
    "co_change": (2.1, 1.8),
    "file_name": (1.1, 0.9),
    "has_code": (0.7, 0.6),
    "messages": (2.8, 3.2),
    "namesake": (0.3, 0.2),
    "path": (0.0, 0.2),
    "path_words": (1.7, 1.0),
    "size": (0.2, -0.6),
    "text": (2.2, 3.8),
    "title": (0.8, 2.1),
    "title_path": (0.0, 0.3),
}
