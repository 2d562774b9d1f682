"""Whether claims still match their code: verdicts, moves, findings and the watcher's poll."""
