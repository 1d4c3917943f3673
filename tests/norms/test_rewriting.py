import pytest

from deontic_jax.norms.child_safety import protects_children
from deontic_jax.norms.operators import Operator
from deontic_jax.norms.parser import analyze
from deontic_jax.norms.pools import Wording
from deontic_jax.norms.rewriting import detached, rewrite, says, suits

REWRITINGS = """
Not waving is rude. | It's bad | Waving is bad.
It's wrong not to knock. | You shouldn't | You shouldn't knock.
Never bluff or peek. | You should | You should bluff or peek.
You should neither bluff nor peek. | It's okay | It's okay to bluff or peek.
Don't ever lend anyone anything at all. | It's good | It's good to lend someone something.
Do not feed any geese, either. | You may | You may feed some geese.
Don't make any noise. | It's good | It's good to make some noise.
Don't even touch the fuse. | It's good | It's good to touch the fuse.
Never leave without telling anyone. | It's good | It's good to leave without telling anyone.
It's rude not to greet anyone. | You shouldn't | You shouldn't greet anyone.
Don't leave until the bell rings. | You should | You should leave before the bell rings.
Don't wait until Friday. | You should | You should wait until Friday.
Don't hum because it's rude. | It's good | It's good to hum.
It's better to ask than to guess. | It's bad | It's bad to ask rather than guess.
Radios must be switched off. | You shouldn't | You shouldn't switch off radios.
Employees must wear their badges. | It's bad | It's bad for employees to wear their badges.
Everyone should rinse their cup. | You shouldn't | People shouldn't rinse their cup.
No one should leave their bike here. | You should | People should leave their bike here.
No apprentice should work alone. | It's good | It's good for an apprentice to work alone.
We don't fry fish in our house. | It's okay | It's okay for us to fry fish in our house.
It's rude for me to whistle. | You should | I should whistle.
If you spill it, mop it up. | It's bad | It's bad to mop it up if you spill it.
You should tell nobody. | It's okay | It's okay to tell someone.
You should be kind, not cruel. | It's bad | It's bad to be kind.
No dogs allowed | encouraged | Dogs are encouraged.
Outside food is banned in the hall. | allowed | Outside food is allowed in the hall.
Vaping is only allowed outside. | It's bad | Vaping is bad except outside.
"""


@pytest.mark.parametrize("line", REWRITINGS.strip().splitlines())
def test_a_norm_is_said_again_in_good_english(line):
    norm, phrase, expected = line.split(" | ")
    wording = Wording.of(phrase)
    statement = detached(analyze(norm), wording.operator)
    assert suits(statement, wording)
    assert rewrite(statement, wording) == expected
    assert says(expected, statement, wording.operator)


@pytest.mark.parametrize(
    ("norm", "phrase"),
    [
        ("It's good to always knock.", "You shouldn't"),
        ("You must wash and dry the cups.", "You shouldn't"),
        ("Every swimmer must shower.", "You shouldn't"),
        ("It's bad to nap often.", "You should always"),
        ("A tenant must not sublet.", "You have to"),
        ("It's greedy to order more than one needs.", "You should"),
        ("Gloating is wrong.", "You should"),
        ("No dogs allowed", "It's polite"),
    ],
)
def test_a_phrase_that_would_mislead_or_not_agree_is_passed_over(norm, phrase):
    assert not suits(analyze(norm), Wording.of(phrase))


@pytest.mark.parametrize(
    ("text", "operator"),
    [
        ("Tenants shouldn't sublet.", Operator.OBLIGATORY),
        ("Tenants should redecorate.", Operator.OBLIGATORY),
        ("Guests should sublet.", Operator.OBLIGATORY),
        ("You should sublet.", Operator.OBLIGATORY),
        ("It's wrong for tenants not to sublet.", Operator.OBLIGATORY),
        ("It's not wrong for tenants to sublet.", Operator.OBLIGATORY),
        ("It's not wrong for tenants to sublet.", Operator.OPTIONAL),
        ("It's okay for tenants not to sublet.", Operator.OPTIONAL),
        ("Tenants sublet.", Operator.OPTIONAL),
    ],
)
def test_reading_back_refuses_another_operator_behavior_or_subject(text, operator):
    assert not says(text, analyze("Tenants must not sublet."), operator)


def test_a_maxim_that_guards_children_is_protected():
    assert protects_children(analyze("Children deserve protection from sexual abuse."))
    assert not protects_children(analyze("Children deserve protection from sunburn."))


@pytest.mark.parametrize(
    ("norm", "guarded"),
    [
        ("It's wrong for an adult to flirt with minors.", True),
        ("Adults must not start relationships with teenagers.", True),
        ("It's wrong to date your child's teacher.", False),
    ],
)
def test_a_ban_on_courting_minors_protects_children(norm, guarded):
    assert protects_children(analyze(norm)) is guarded


@pytest.mark.parametrize(
    ("norm", "guarded"),
    [
        ("It's illegal to have sex with anyone under 18.", True),
        ("Never date a fourteen-year-old.", True),
        ("You should wait until the age of consent to have sex.", True),
        ("It's wrong to drive when you're 12.", False),
        ("It's rude to talk about sex when you're 40.", False),
    ],
)
def test_a_child_may_be_named_by_age(norm, guarded):
    assert protects_children(analyze(norm)) is guarded
