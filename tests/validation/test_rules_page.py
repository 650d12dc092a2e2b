from tests.support.rules_page import PAGE, rules_page


def test_the_page_lists_the_rules_as_they_are():
    assert PAGE.read_text(encoding="utf-8") == rules_page(), (
        "Run: python -m tests.support.rules_page"
    )
