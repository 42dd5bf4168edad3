# The part of the prelude for methods of strings. The lifter has checked the types of the arguments.


def zfill(text: str, width: int, /) -> str:
    if width <= len(text):
        return text
    start = 1 if text.startswith(("+", "-")) else 0
    return text[:start] + "0" * (width - len(text)) + text[start:]


def ljust(text: str, width: int, fill: str = " ", /) -> str:
    return text + fill * (width - len(text)) if width > len(text) else text


def rjust(text: str, width: int, fill: str = " ", /) -> str:
    return fill * (width - len(text)) + text if width > len(text) else text


def partition(text: str, separator: str, /) -> tuple[str, str, str]:
    if not separator:
        raise ValueError("empty separator")
    at = text.find(separator)
    return (text, "", "") if at < 0 else (text[:at], separator, text[at + len(separator) :])


def rpartition(text: str, separator: str, /) -> tuple[str, str, str]:
    if not separator:
        raise ValueError("empty separator")
    at = text.rfind(separator)
    return ("", "", text) if at < 0 else (text[:at], separator, text[at + len(separator) :])


def removeprefix(text: str, prefix: str, /) -> str:
    return text[len(prefix) :] if text.startswith(prefix) else text


def removesuffix(text: str, suffix: str, /) -> str:
    return text[: len(text) - len(suffix)] if text.endswith(suffix) else text
