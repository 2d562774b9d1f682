from greplica_git.retrieve.remember_note import remember_notes

RULE = "Never use tabs in templates."


def test_a_correction_or_a_standing_wish_gets_the_note():
    said = [
        "No, don't use floats for money, keep integer cents",
        f"Add VAT to the invoice. {RULE}",
        "ok, from now on run the linter before you push",
        "remember this: prices include VAT",
        "Can you add that to CLAUDE.md?",
    ]
    assert [text for text in said if len(remember_notes(text)) != 1] == []
    assert "tabs" not in str(remember_notes(RULE))


def test_tasks_questions_and_other_peoples_words_do_not():
    said = [
        "",
        "Add VAT to the invoice.",
        "we don't need that test",
        "Exports lose their last row. It began with the upgrade. The file should have them all.",
        "the login form accepts an empty name, reject that by default",
        "Is it true that we never use floats?",
        f"look at this\n```\n{RULE}\n```",
        f"> {RULE}",
        f"<task-notification>\n{RULE}\n</task-notification>",
        "Add VAT. " * 200 + RULE,
    ]
    assert [text for text in said if remember_notes(text)] == []
