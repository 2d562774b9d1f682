"""Answers from earlier commits: `git search`, suspects, reverted attempts and precedents."""
