"""Leaves things out of bundles: what was dropped, what is to be redacted, and what was not chosen.

Filter does this to one bundle. Merge does it to all its inputs, and then unites equal things.
"""

from pam_core.bundles.bundle import Bundle
from pam_core.bundles.fragment import set_note
from pam_core.bundles.removals import united
from pam_core.leaving_out.chats import remove_echoes
from pam_core.leaving_out.conversations import scrub_conversations
from pam_core.leaving_out.files import Files
from pam_core.leaving_out.removing import Unwanted, remove_unwanted
from pam_core.leaving_out.scrubbing import Scrubber
from pam_core.leaving_out.store import rename_memories, scrub_store
from pam_core.redaction import Redactor


def leave_out(bundles: list[Bundle], redactor: Redactor, unwanted: Unwanted | None = None) -> None:
    """Apply to each bundle the removals of them all, which they share from now on."""
    removals = united(bundle.removals for bundle in bundles)
    removals.kinds.update(redactor.kinds)
    removals.has_words |= bool(redactor.words)
    all_files = list(map(Files, bundles))
    for bundle in bundles:
        bundle.removals = removals
        set_note(bundle.store, "removals", None)
        remove_echoes(bundle, redactor)
    # One input's dropped memory may be quoted in another's chats, so all are searched afterwards.
    for bundle, files in zip(bundles, all_files, strict=True):
        remove_unwanted(bundle, files, redactor, unwanted or Unwanted({}, {}))
    dropped_texts = removals.text_finder()
    for bundle, files in zip(bundles, all_files, strict=True):
        scrubber = Scrubber(redactor, dropped_texts, files.follow_ref)
        rename_memories(bundle, scrubber, files)
        files.scrub(scrubber)
        scrub_conversations(bundle, scrubber, files)
        scrub_store(bundle, scrubber)
        files.apply()
