"""Long histories, written quickly."""


def grow(repo, *groups):
    """Each group is (how many commits, their subject, the paths to add a line to[, author])."""
    stream, texts = [], {}
    parent = f"from {head}\n" if (head := repo.git("rev-list", "-n1", "--branches")) else ""
    for count, subject, paths, *author in groups:
        for _ in range(count):
            repo.clock += 3600
            name = author[0] if author else "Test Author"
            who = f"{name} <{name.split()[0].lower()}@example.com> {repo.clock} +0000"
            stream.append(f"commit refs/heads/main\ncommitter {who}\n{_data(subject)}{parent}")
            parent = ""
            for path in paths.split():
                file = repo.root / path
                text = texts.get(path, file.read_text() if file.exists() else "")
                texts[path] = f"{text}value_{repo.clock} = {len(stream)}\n"
                stream.append(f"M 644 inline {path}\n{_data(texts[path])}")
    repo.git("fast-import", "--quiet", stdin="".join(stream).encode())
    repo.git("reset", "-q", "--hard")


def _data(text):
    return f"data {len(text.encode())}\n{text}\n"
