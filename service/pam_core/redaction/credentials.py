"""Finds secrets of any shape by what stands before them: a name, a header, a command."""

import re
from collections.abc import Iterator
from string import ascii_letters, digits
from typing import Any

import re2

from pam_core.redaction.rewrites import GUTTER
from pam_core.redaction.spans import Finder, Span
from pam_core.reporting.rules import encodable

_PASSWORD = (
    "pass(?:word|wd|phrase|wort|code)?|pwd|kennwort|mot de passe|contraseña|senha|wachtwoord|hasło"
    "|пароль|密码|密碼|パスワード|비밀번호"
)
_KEY = r"secret|token|[_-]key|(?:api|access|secret|private|auth|license) ?key|secret_key_base"
_IS = " (?:is|ist|est|es|é|lautet):? |是|は|는 "
# The groups are a password's name, and the operator.
_NAMES = re2.compile(
    rf"(?i)(?:({_PASSWORD})|{_KEY})(?:[\"'`]\]?|\*\*)?(?:: ?(?:str|string))?"
    rf"([ \t]{{0,16}}(?::=|=>|[=:：])(?:\*\* )?|{_IS})[ \t]{{0,16}}"
)
# Each group is a secret.
_IN_CONTEXT = re2.compile(
    r"""://[^\s/:@"'<>]{0,64}:([^\s/"'<>\\]{1,128})@[\w\[]"""
    r"|(?i:bearer) +([\w.~+/-]{11,}[\w~+/-]=*)"
    r"""|(?i:authorization["']?[:=,] *["']?(?:basic|token|bot|bearer)) +([\w.~+/-]{8,}=*)"""
    r"""|curl [^\n]{0,200}?(?:-u|--user) ["']?[^\s:]{1,64}:([^\s"'\\]{4,128})"""
    r"""|--(?:password|token|api-key) ["']?([^\s"'\\-][^\s"'\\]{5,})"""
    r"""|mysql\w* [^\n]{0,80}?-p["']?([^\s"'\\]{4,})"""
    r"|(?:PASSWORD|IDENTIFIED BY|with password) '([^'\n]{4,})'"
    r"|(?i:<(?:password|secret|api_?key|token)>)([^\s<]{4,})</"
    r"""|[A-Z]_(?:PASSWORD|SECRET|API_KEY|TOKEN)["'], *["']([^\s"']{6,})["']\)"""
    r"|(?i:cookie:[^\n]{0,200}?(?:session(?:_?id)?|sessid|\bsid))=([\w%.+/=-]{16,})"
    r"|[?&](?:key|sig|X-Amz-Signature)=([\w%+/=-]{32,})"
)
_PASSWORD_GROUPS = (1, 4, 7, 8)  # in the others, a plain word is no secret
_NAME_HINT = rf"""(?i:(?:{_PASSWORD}|{_KEY})[\\"'`\]*]*(?:\s*[=:：]|{_IS}))"""
_IN_CONTEXT_HINT = (
    r"""://[^\s/:@"]*:[^\s/"]+@|(?i:bearer |authorization[\\"']*[:=,]|cookie:)|curl |mysql\w* """
    r"|(?i:<(?:password|secret|api_?key|token)>)|--(?:password|token|api-key) |[?&](?:key|sig|X-A)"
    r"""|(?:PASSWORD|IDENTIFIED BY|with password) '|_(?:PASSWORD|SECRET|API_KEY|TOKEN)\\?["'],"""
)

_QUOTED = re.compile(
    r"""[bru]?(?:"((?:[^"\\\n]|\\.)*+)"|'((?:[^'\\\n]|\\.)*+)'"""
    r"""|`([^`\n]*+)`|[“「]([^“「”」\n]*+)[”」])"""
)
_BARE = re.compile(r"(?:(?![\"'`\\<>,;&()\[\]{}])[!-~])++")
# An ampersand belongs to a password, unless it begins a query's next parameter or an entity.
_BARE_PASSWORD = re.compile(rf"{_BARE.pattern}(?:&(?![\w.%\[\]-]*+[=;]){_BARE.pattern})*+")
_BARE_IN_ENV = re.compile(r"(?:(?![\"'`\\<])[!-~])++")
_IN_NAMES = ascii_letters + digits + "_-"
_NO_SECRET_NAME = re.compile(
    r"(?i)(?:by|com|sur|tres|first|second|render|multi|all|any|last)_?pass$|(?:page|next|sync"
    r"|continuation|cancellation|[be]os|pad|unk)[_-]?token$|(?:public|publishable|primary|foreign"
    r"|partition|sort|cache|idempotency|object|s3|storage|row|site)[_-]key$"
    r"|\b(?:this|that|each|every|next|last|first|second|third|final|another|one|tests?|checks?|all"
    r"|forward|backward|boarding|will|must|should) pass$"
)
_SURELY_SECRET_NAME = re.compile(r"(?i)secret|api.?key|access.?key")
_PLACEHOLDER = re.compile(
    rf"""(?i:(?:^|[\W_])(?:your|example|placeholder|insert|replace|enter|here|tu|votre|dein)
        (?:$|[\W_])
      | ^your | xxx | \*\*\* | •• | \.\.\. | … | \$\{{ | \{{\{{ | \$\(
      | ^(?:my|the|new|old|db|user)?[_ -]?
        (?:{_PASSWORD.replace(" ", "[ ]")}|token|(?:api)?[_ -]?key)$
      | ^(?:none|null|nil|true|false|undefined|str|string|text|required|optional|include)$)
    | ^[\s,)}}\]+;:] | ^<.*>$ | ^\[.*\]$ | ^\{{.*\}}$ | ^\$[A-Za-z_]+$ | ^\$[A-Z0-9_]+$ | ^%\S*[s%]$
    | ^[A-Z]+(?:_[A-Z]+)+$ | ^(?:~|\.\.?)?/[a-z._-]+(?:/|$) | ^https?://
    | \[.{{0,40}}(?:a-z|0-9|\\w)""",
    re.VERBOSE,
)
# An unquoted value that is a call, an attribute, an argument, a function, a type or a constant.
_CODE = re.compile(
    r"[A-Za-z_][\w.]*[(\[]|[A-Za-z_$]\w{0,24}(?:\??\.[A-Za-z_]\w{0,24})+[,;)!]*$|[A-Za-z_]+[,;)]+$"
    r"|\(\w*\)|[A-Z]\w*(?:Key|Token|Types?|Error)$|Final$|0x[0-9a-fA-F]{1,8}$"
)
_VARIABLE = re.compile(rf"(?i)[a-z_]*(?:{_PASSWORD}|{_KEY})_?v?[0-9]?$")
# How a form's label or message differs from a passphrase.
_LABEL = re.compile(rf"^[^a-z0-9]|[.:?]$|(?i:{_PASSWORD})|\b(?:must|is|be|too|not|required)\b")
_SETTING = re.compile(
    rf"(?a:{GUTTER})(?:[a-z_.-]*(?:{_PASSWORD}))(?:: +|=)"
    r"(?!boolean|varchar|hashed|encrypted|hidden|incorrect|invalid|missing)[a-z]{6,}"
)
_LETTER, _DIGIT_OR_SIGN = re.compile("[A-Za-z]"), re.compile("[0-9]|[!@#$%^&*].")


def find_assigned(text: str) -> Iterator[Span]:
    position = 0
    for found in _NAMES.finditer(encodable(text)):
        if found.start() < position:
            continue
        own = text[found.start() : found.start(2)].rstrip("\"'`]*")
        before = text[max(0, found.start() - 40) : found.start()]
        name = before[len(before.rstrip(_IN_NAMES)) :] + own
        if _NO_SECRET_NAME.search(before[-16:] + own):
            continue
        in_env = name.isupper() and found[2] in ("=", ":")
        unquoted = _BARE_IN_ENV if in_env else _BARE_PASSWORD if found[1] else _BARE
        if quoted := _QUOTED.match(text, found.end()):
            start, end = quoted.span(quoted.lastindex or 0)
            if _is_quoted_secret(text[start:end], name, bool(found[1]), found[2]):
                position = end
                yield start, end
        elif bare := unquoted.match(text, found.end()):
            start, position = bare.span()
            value = bare[0].rstrip(".")
            is_code = (
                text.startswith(("(", "["), position)
                or _CODE.match(value)
                or (not in_env and _VARIABLE.match(value))
            )
            is_setting = in_env or bool(found[1] and _is_own_line(text, found, position))
            if not is_code and _is_bare_secret(bare[0], name, bool(found[1]), is_setting):
                yield start, start + len(value)


def find_in_context(text: str) -> Iterator[Span]:
    for found in _IN_CONTEXT.finditer(encodable(text)):
        group = found.lastindex
        may_be_word = group in _PASSWORD_GROUPS
        if not _PLACEHOLDER.search(found[group]) and (may_be_word or _is_random(found[group])):
            yield found.span(group)


def _is_own_line(text: str, name: Any, end: int) -> bool:
    """Tell whether a plain word is the value of a setting, as in YAML or an INI file."""
    line = text[max(0, name.start() - 80) : end + 1].rstrip("\r\n").rpartition("\n")[2]
    return bool(_SETTING.fullmatch(line))


def _is_quoted_secret(value: str, name: str, is_password: bool, operator: str) -> bool:
    if _PLACEHOLDER.search(value):
        return False
    if is_password:
        is_label = " " in value and ":" in operator and _LABEL.search(value)
        return len(value) >= 4 and not is_label
    if " " in value:
        return False
    if _SURELY_SECRET_NAME.search(name):
        return len(value) >= 8
    return len(value) >= (16 if name.lower().endswith("key") else 8) and _is_random(value)


def _is_bare_secret(value: str, name: str, is_password: bool, is_setting: bool) -> bool:
    if _PLACEHOLDER.search(value):
        return False
    if is_setting and (is_password or _SURELY_SECRET_NAME.search(name)):
        return len(value) >= 4 and name != "PASS"
    if is_password:
        return len(value) >= 6 and (value.isdigit() or _is_random(value))
    return len(value) >= 12 and _is_random(value)


def _is_random(value: str) -> bool:
    """Tell whether a value is unlike a word or a variable's name."""
    if _LETTER.search(value) and _DIGIT_OR_SIGN.search(value):
        return True
    return len(value) >= 20 and 0.3 < sum(map(str.isupper, value)) / len(value) < 0.7


FINDERS = (
    Finder(_NAME_HINT, find_assigned, every_reading=True),
    Finder(_IN_CONTEXT_HINT, find_in_context, every_reading=True),
)
