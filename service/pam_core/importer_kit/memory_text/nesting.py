"""Puts each block under the heading, the lead-in or the item that it belongs to."""

from functools import partial
from itertools import takewhile

from pam_core.importer_kit.memory_text import languages, phrases
from pam_core.importer_kit.memory_text.block import TITLE, Block
from pam_core.importer_kit.memory_text.wording import (
    as_label,
    ends_in_colon,
    ends_sentence,
    has_word,
    is_about_the_user,
    is_category,
    is_group,
    is_known,
    is_label,
    is_one_of,
    is_statement,
    length_of,
    names_someone,
    refers_to,
    type_named_by,
)

_DEEPEST = 12
_LONGEST_FRAGMENT = 3  # words
_LONGEST_BARE_ITEM = 2  # words


def nest(blocks: list[Block]) -> list[Block]:
    """Give the outermost blocks, with the others as their `children`. Omit skipped ones."""
    outermost: list[Block] = []
    open_blocks: list[Block] = []
    before, form_of_sections = Block(""), ""
    for block in blocks:
        if block.skipped:
            if block.kind == "text":
                open_blocks = [each for each in open_blocks if each.kind == "heading"]
            continue
        if block.kind == "marked":
            # A dated entry ends the one before it, with all that is under that.
            open_blocks = list(takewhile(partial(_outlasts, block=block), open_blocks))
        block.about_someone = _introduces_someone(block)
        ended = (at for at, each in enumerate(open_blocks) if _has_ended(each, before, block))
        del open_blocks[next(ended, _DEEPEST) :]
        while open_blocks and not _holds(open_blocks[-1], block, form_of_sections):
            open_blocks.pop()
        if open_blocks:
            block.about_someone = block.about_someone or _is_named_in_group(block, open_blocks[-1])
        elif block.kind == "heading" and is_category(as_label(block.text)):
            form_of_sections = block.form
        before = block
        (open_blocks[-1].children if open_blocks else outermost).append(block)
        if len(open_blocks) < _DEEPEST and block.kind != "code":
            open_blocks.append(block)
    return outermost


def _outlasts(parent: Block, block: Block) -> bool:
    return parent.kind != "marked" or parent.indent < block.indent


def _holds(parent: Block, block: Block, form_of_sections: str) -> bool:
    if _is_aspect(parent, block, form_of_sections=form_of_sections):
        return True
    if parent.kind == "heading":
        return block.kind != "heading" or _is_subheading(parent, block)
    if block.kind == "heading" or block.after_rule:
        return False
    if block.kind == "code":
        return True
    return _item_holds(parent, block) if parent.listed else _paragraph_holds(parent, block)


def _is_subheading(parent: Block, block: Block) -> bool:
    first = parent.children[0] if parent.children else block
    if parent.about_someone and block.about_someone and parent.children and parent.level > 6:
        return False
    parent_sorts, first_sorts, sorts = (
        is_category(as_label(each.text)) for each in (parent, first, block)
    )
    if block.level != parent.level or block.level <= 6:
        # An answer can go on from "## Instructions" and its entries to "**Career**".
        is_next_section = (
            block.level == TITLE and first.kind != "heading" and parent_sorts and sorts
        )
        return block.level > parent.level and not is_next_section
    # Text in bold has one size, so "Projects" and the name of one look alike.
    if not parent_sorts and (parent.about_someone or length_of(parent.text) > 2):
        return False
    return first.kind == "heading" and first_sorts == sorts != parent_sorts


def _item_holds(parent: Block, block: Block) -> bool:
    if block.indent != parent.indent:
        return block.indent > parent.indent or (block.kind == "text" and ends_in_colon(parent.text))
    if block.kind == "text":
        return ends_in_colon(parent.text) or parent.runs_on
    if block.kind == parent.kind:
        # A list that has lost its indents. Only a few words can be told from the next entry.
        is_flat = all(child.indent == parent.indent for child in parent.children[:1])
        return is_flat and ends_in_colon(parent.text) and _is_fragment(block)
    is_title = parent.kind == "numbered" and is_label(parent.text)
    return is_title or (ends_in_colon(parent.text) and block.kind != "marked")


def _paragraph_holds(parent: Block, block: Block) -> bool:
    leads_in = ends_in_colon(parent.text)
    if not parent.children:
        is_nested = block.indent >= parent.indent + 2 and (
            is_label(parent.text) or not block.listed
        )
        is_listing = block.kind in ("bullet", "numbered") and _is_fragment(block)
        if is_listing and ends_sentence(parent.text) and is_statement(block.text):
            is_listing = names_someone(parent.text)
        is_listing = is_listing or (parent.about_someone and block.listed)
        return leads_in or is_nested or (is_listing and not block.after_gap)
    first, last = parent.children[0], parent.children[-1]
    if first.listed or first.indent > parent.indent:
        return block.listed == first.listed and block.indent >= first.indent
    if block.kind != "text" or ends_in_colon(block.text) or last.kind == "code":
        return False
    return not block.after_gap or (first.after_gap and _is_fragment(last) and _is_fragment(block))


def _is_fragment(block: Block) -> bool:
    is_short = is_label(block.text) and length_of(block.text) <= _LONGEST_FRAGMENT
    return is_short and not ends_in_colon(block.text)


def _introduces_someone(block: Block) -> bool:
    """The line "My sister" introduces someone, and "Has a sister" does not."""
    if block.kind == "heading" or ends_in_colon(block.text):
        return names_someone(block.text)
    return is_label(block.text) and names_someone(block.text) and not is_statement(block.text)


def _is_named_in_group(block: Block, parent: Block) -> bool:
    """The line "Odile:" under "Family" names a member of that group."""
    is_title = block.kind == "heading" or ends_in_colon(block.text)
    is_name = is_title and as_label(block.text).istitle() and not is_known(block.text)
    return is_name and is_group(as_label(parent.text))


def _is_aspect(parent: Block, block: Block, *, form_of_sections: str) -> bool:
    """Tell whether it is a heading within the parent's, as "Health:" after "My sister" is."""
    is_title = block.kind == "heading" or (block.kind == "text" and ends_in_colon(block.text))
    if not is_title or 0 < block.level <= 6 or block.after_rule or block.indent < parent.indent:
        return False
    if not is_label(block.text) or block.about_someone or _is_the_users(block.text):
        return False
    if not parent.about_someone:
        is_empty = parent.kind == "text" and ends_in_colon(parent.text) and not parent.children
        return (
            is_empty
            and is_label(parent.text)
            and is_known(block.text)
            and not is_known(parent.text)
        )
    if parent.listed and block.indent == parent.indent:
        return False
    if not parent.children:
        return True
    first, form = parent.children[0], block.form or "colon"
    if first.kind == "heading" or (first.kind == "text" and ends_in_colon(first.text)):
        return form == (first.form or "colon")
    if form == form_of_sections or (form != "colon" and form in ("emphasis", parent.form)):
        return False
    # "Projects" or "Preferences" after a gap is the next section of the whole answer.
    return not (
        block.after_gap
        and is_category(as_label(block.text))
        and type_named_by(block.text) != "fact"
    )


def _has_ended(parent: Block, before: Block, block: Block) -> bool:
    """Tell whether `block`, which follows `before`, is past what the parent speaks of."""
    if parent.listed or not parent.children or block.kind in ("heading", "code"):
        return False
    is_inside = block.indent > parent.children[0].indent
    if is_inside or before.kind == "heading" or ends_in_colon(before.text):
        return False
    is_marked_up = 0 < parent.level <= 6
    if block.about_someone and parent.about_someone and block.kind == "text":
        return not is_marked_up and (ends_in_colon(block.text) or block.after_gap)
    is_set_off = block.after_gap or (block.kind == "text" and ends_sentence(block.text))
    if not is_set_off or is_category(as_label(parent.text)):
        return False
    had_a_list = parent.children[0].listed and block.kind == "text" and block.after_gap
    if not (before.listed or had_a_list or (is_label(before.text) and not before.after_gap)):
        return False
    if block.after_rule:
        return before.listed
    if parent.about_someone:
        return block.kind == "text" and is_about_the_user(block.text)
    is_attitude = is_one_of(languages.ATTITUDES, parent.text)
    if (is_marked_up and not is_attitude) or parent.children[0].kind == "heading":
        return False
    if block.kind != "text":
        return _starts_another_list(parent, block)
    if not (block.after_gap and before.listed):
        return is_about_the_user(block.text) and not refers_to(parent.text, block.text)
    return is_attitude or not (ends_in_colon(block.text) or refers_to(parent.text, block.text))


def _starts_another_list(parent: Block, block: Block) -> bool:
    """A first gap in a list ends it, unless the item would say nothing without the parent."""
    items = parent.children[-2:]
    if len(items) < 2 or items[1].after_gap or any(i.children or not i.listed for i in items):
        return False
    is_bare = length_of(block.text) <= _LONGEST_BARE_ITEM and not is_statement(block.text)
    return not (is_bare or refers_to(parent.text, block.text))


def _is_the_users(label: str) -> bool:
    return type_named_by(label) == "instruction" or has_word(phrases.USER_NAMED, label)
