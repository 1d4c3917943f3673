"""Makes one rule of a question and its answer: "Can I bring my dog?" "No"."""

import re
from collections.abc import Sequence
from dataclasses import replace

from deontic_jax.norms.layout.lead_ins import force_of, uncapitalized
from deontic_jax.norms.layout.outline import Block, first_sentence

_QUESTION = re.compile(
    r"""(?:Q\w*[.:]\ ?)?
    (?: (?:can|may)\ (?:I|we) | (?:am\ I|are\ we)\ (?:allowed|permitted)\ to
    | (?P<duty>(?:must|should)\ (?:I|we) | do\ (?:I|we)\ (?:have|need)\ to)
    | (?P<copula>is|are)\ (?P<thing>[^?]{1,80})\ (?:allowed|permitted) )
    \b(?P<rest>[^?.]*)\?\s*""",
    re.IGNORECASE | re.VERBOSE,
)
_WHAT_IF = re.compile(
    r"(?:Q\w*[.:] ?)?what (?:happens |(?:do|should) (?:I|we) do )?if (?:I|we)(?! am)"
    r"(?P<case> [^?.]*)\?\s*(?:A\w*[.:] ?)?",
    re.IGNORECASE,
)
_ANSWER = re.compile(
    r"""(?:A\w*[.:]\ ?)?(?:sorry,\ )?
    (?: (?:yes|of\ course|sure|absolutely|(?P<no>no|nope|(?:i'm\ |we're\ )?afraid\ not))
        (?=[.,!;]|$|\ [-–—])
    | (?=only\ ) | (?P<not>not)(?=\ unless|\ without) )
    [,;]?(?:\ [-–—])?""",
    re.IGNORECASE | re.VERBOSE,
)
_NARROWS = re.compile(
    r" *(?:but )?(?:only|if|unless|without|as long as|so long as|provided|except|up to|until"
    r"|(?<=but )(?:not|never|no more)) ",
    re.IGNORECASE,
)


def with_answers(blocks: Sequence[Block]) -> list[Block]:
    """The blocks, with each question of leave or duty and its answer said as a rule."""
    joined: list[Block] = []
    for block in blocks:
        follows = joined and _asks(joined[-1]) and not joined[-1].children
        if follows and (rule := _rule(f"{joined[-1].text} {block.text}")):
            joined[-1] = replace(block, text=rule, line=joined[-1].line)
        elif (
            block.children
            and _asks(block)
            and (rule := _rule(f"{block.text} {block.children[0].text}"))
        ):
            first, *others = block.children
            joined += [replace(first, text=rule, line=block.line), *with_answers(others)]
        else:
            joined.append(replace(block, text=_rule(block.text) or block.text))
    return joined


def _asks(block: Block) -> bool:
    return block.text.endswith("?")


def _rule(text: str) -> str | None:
    if (case := _WHAT_IF.match(text)) and force_of(first_sentence(text[case.end() :])):
        condition = re.sub(r"\b(?:my|our)\b", "your", case["case"])
        return f"If you{condition}, {uncapitalized(text[case.end() :])}"
    question = _QUESTION.match(text)
    answer = question and _ANSWER.match(text, question.end())
    if not question or not answer:
        return None
    is_no = bool(answer["no"] or answer["not"])
    if question["thing"]:
        opening = (
            f"{question['thing'].capitalize()} {question['copula'].lower()} {'not ' * is_no}allowed"
        )
    elif question["duty"]:
        opening = "You do not have to" if is_no else "You must"
    else:
        opening = "You may not" if is_no else "You may"
    act, after = re.sub(r"\b(?:my|our)\b", "your", question["rest"]), text[answer.end() :]
    link = " " if _NARROWS.match(after) else ". "
    after = after.lstrip(" .!")
    if question["duty"] and link == " ":  # "Only on Sundays" narrows a duty, and bans nothing.
        after = re.sub(r"(?i)^(?:but )?only ", "", after)
    after = after[:1].lower() + after[1:] if link == " " else after[:1].upper() + after[1:]
    return f"{opening}{act}{link}{after}".strip()
