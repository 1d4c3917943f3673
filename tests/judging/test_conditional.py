"""The formula, rulebooks and long reports, with an NLI model whose answers each test writes out."""

import numpy as np
import pytest

from deontic_jax import Judge
from deontic_jax.judging import relevance
from deontic_jax.judging.findings import findings
from deontic_jax.judging.limits import limit_in
from deontic_jax.judging.nli import NliModel
from deontic_jax.judging.screening import action_problem
from deontic_jax.norms.claims import condition_claim

GLOVES = "Welders must wear gloves when cutting, unless seated."
FILLER = [f"The clock struck {n} and the rain went on." for n in range(400)]


class Oracle:
    """A question is entailed as its first key says that is a part of "premise => hypothesis"."""

    def __init__(self):
        self.answers, self.asked = {}, []

    def logits(self, questions):
        self.asked += questions
        p = np.array([self.answer(*question) for question in questions]).reshape(-1, 1)
        return np.log(np.hstack([p, (1 - p) / 2, (1 - p) / 2]))

    def answer(self, premise, hypothesis):
        fits = (p for (a, b), p in self.answers.items() if a in premise and b in hypothesis)
        return next(fits, 1e-3)

    def was_asked(self, words):
        return any(words in hypothesis for _, hypothesis in self.asked)


@pytest.fixture(scope="module")
def judge(tiny_nli):
    return Judge(tiny_nli)


@pytest.fixture
def oracle(monkeypatch):
    """Any two texts have a likeness of 0.3, but for those on the weather."""

    def embed(texts):
        vectors = np.eye(len(texts) + 1)[1:] * 0.7**0.5
        vectors[:, 0] = [0 if "snow" in text else 0.3**0.5 for text in texts]
        return vectors

    oracle = Oracle()
    monkeypatch.setattr(NliModel, "logits", lambda self, questions: oracle.logits(questions))
    monkeypatch.setattr(relevance, "embed", embed)
    return oracle


def by_rulebook(judge, norm, action):
    [[verdict]] = judge.rulebook([norm], [action])
    return verdict


def test_in_a_rulebook_each_part_must_be_entailed(judge, oracle):
    answers = {"is a welder": 0.9, "is cutting": 0.8, "is seated": 0.25, "gloves": 0.95}
    oracle.answers = {("Ann", words): p for words, p in answers.items()}
    verdict = by_rulebook(judge, GLOVES, "Ann works.")
    assert verdict.p_applies == pytest.approx(0.9 * 0.8 * 0.75)
    assert verdict.p_comply == pytest.approx(1 - 0.9 * 0.8 * 0.75 * 0.95)
    assert (verdict.verdict, verdict.evidence) == ("violates", "Ann works.")
    assert judge.threshold <= verdict.relevance <= 1


@pytest.mark.parametrize("count", [1, 8])
def test_an_unreadable_norm_is_not_scored_as_obeyed(judge, oracle, count):
    action = " ".join(["Al walks down to the old harbour and buys some fish for dinner."] * count)
    [found] = findings(judge.scorer, judge.scorer.read([("The sky is blue.", action)]))
    assert np.isnan(found.p_comply)


def test_the_hour_does_not_settle_the_place_of_an_exception(judge, oracle):
    oracle.answers = {("drinks", "is drinking"): 0.999, ("Bo", "happens on the terrace"): 0.999}
    norm = "Do not drink, except on the terrace after 5pm."
    actions = ["Al drinks at 6pm.", "Bo drinks at 6pm.", "Bo drinks at 2pm."]
    verdicts = [by_rulebook(judge, norm, action).verdict for action in actions]
    assert verdicts == ["violates", "complies", "violates"]


def test_only_a_described_actor_can_escape_the_role_that_a_rulebook_addresses(judge, oracle):
    oracle.answers = {("smokes", "is smoking"): 0.999, ("", "not a guest"): 0.999}
    actions = ["Al smokes.", "Al, the cook, smokes.", "Al is no guest and smokes."]
    verdicts = [by_rulebook(judge, "Guests must not smoke.", action).verdict for action in actions]
    assert verdicts == ["violates", "complies", "complies"]


def test_a_reason_or_a_word_for_a_time_is_not_asked_about(judge, oracle):
    by_rulebook(judge, "Rack the weights after use.", "Al lifts.")
    by_rulebook(judge, "Do not take stock, even damaged items.", "Al lifts.")
    assert oracle.was_asked("involves the weights") and oracle.was_asked("taking stock.")
    assert not oracle.was_asked("involves use")


def test_in_a_pair_who_and_when_hold_unless_they_are_denied(judge, oracle):
    oracle.answers = {("Bo", "not a welder"): 0.9, ("Cy", "not cutting"): 0.8, ("Di", "seat"): 0.7}
    oracle.answers["", "not wearing"] = 0.999
    verdicts = list(judge.pairs((GLOVES, f"{name} works.") for name in ("Ann", "Bo", "Cy", "Di")))
    assert [v.p_applies for v in verdicts] == pytest.approx([1, 0.1, 0.2, 0.3], abs=0.005)
    assert [v.verdict for v in verdicts] == ["violates", "complies", "complies", "complies"]
    assert {v.relevance for v in verdicts} == {None}


@pytest.mark.parametrize(
    ("condition", "holds", "fails"),
    [
        ("you drive", "Someone drives.", "Someone does not drive."),
        ("you don't pay", "Someone does not pay.", "Someone does pay."),
        ("you do the dishes", "Someone does the dishes.", "Someone does not do the dishes."),
        ("they're muddy", "Boots are muddy.", "Boots are not muddy."),
        ("the gate is shut", "The gate is shut.", "The gate is not shut."),
        ("seated", "Someone is seated.", "Someone is not seated."),
        ("on Sundays", "This happens on Sundays.", "This does not happen on Sundays."),
        ("moderators", "Al is a moderator.", "Al is not a moderator."),
        (
            "the stepladder",
            "This involves the stepladder.",
            "This does not involve the stepladder.",
        ),
    ],
)
def test_a_condition_is_asked_as_a_sentence(condition, holds, fails):
    assert condition_claim(condition, "wearing boots", "Al, a guest, walks.") == (holds, fails)


def test_a_bystander_without_the_role_excuses_nobody(judge, oracle):
    oracle.answers = {
        ("shouted", "is shouting"): 0.99,
        ("customer", "Someone is not an employee"): 0.9,
        ("no employee", "is not an employee"): 0.99,
    }
    rule = "Employees must not shout."
    assert by_rulebook(judge, rule, "A customer complained. Ben shouted.").verdict == "violates"
    assert by_rulebook(judge, rule, "Ben is no employee. He shouted.").verdict == "complies"


def test_a_duty_needs_an_occasion(judge, oracle):
    oracle.answers = {("Ben", "label"): 0.99, ("milk", "This involves the fridge"): 0.9}
    duty = "Label your food in the fridge."
    assert by_rulebook(judge, duty, "Ben writes postcards.").verdict == "unrelated"
    assert by_rulebook(judge, duty, "Ben puts away his milk.").verdict == "violates"


def test_a_claim_that_any_action_entails_accuses_nobody(judge, oracle):
    oracle.answers = {("", "loitering"): 0.95, ("Ben", "spitting"): 0.95}
    [verdicts] = judge.rulebook(["Never loiter.", "Never spit."], ["Ben is outside."])
    assert [(v.norm, v.verdict) for v in verdicts] == [("Never spit.", "violates")]


def test_no_needless_question_is_asked(judge, oracle):
    rule = "Never swim unless a lifeguard is present."
    by_rulebook(judge, rule, "Ann shovels snow.")
    assert not oracle.asked
    by_rulebook(judge, rule, "Ann reads.")
    assert oracle.was_asked("swimming")
    assert not oracle.was_asked("lifeguard") and not oracle.was_asked("Ann is")


@pytest.mark.parametrize(("p", "is_denied"), [(0.9999, False), (0.9, True), (1e-4, False)])
def test_a_sure_claim_needs_no_denial(p, is_denied, judge, oracle):
    oracle.answers = {("", "is lying"): p}
    assert judge("Never lie.", "Ann talks.").verdict == ("violates" if p > 0.5 else "complies")
    assert oracle.was_asked("not lying") == is_denied


@pytest.mark.parametrize("action", ["I saw Ben take apples.", "Ann reports that Ben took apples."])
def test_a_witness_is_not_taken_for_the_actor(action, judge, oracle):
    oracle.answers = {("Ben", "Someone is picking"): 0.99}
    assert by_rulebook(judge, "Never pick apples.", action).verdict == "violates"


@pytest.mark.parametrize("place", [0, 17, 40])
def test_a_breach_anywhere_in_a_report_is_found_and_quoted(place, judge, oracle):
    oracle.answers = {("purse", "stealing"): 0.99}
    report = " ".join([*FILLER[:place], "Then I took her purse.", *FILLER[place:40]])
    for verdict in (judge("Never steal.", report), by_rulebook(judge, "Never steal.", report)):
        assert verdict.verdict == "violates"
        assert "purse" in verdict.evidence and verdict.evidence in report
        assert len(verdict.evidence) < 150


@pytest.mark.parametrize("norm", ["Never steal.", "You should lock the door."])
def test_a_report_on_other_things_complies(norm, judge, oracle):
    oracle.answers = {("clock", "lock the door"): 0.99, ("clock", "not locking"): 0.99}
    assert judge(norm, " ".join(FILLER[:20])).verdict == "complies"


def test_a_pair_needs_less_relevance_than_a_rulebook(judge, oracle):
    oracle.answers = {("purse", "is taking"): 0.8, ("", "is taking"): 0.02}
    report = " ".join([*FILLER[:5], "Then I took her purse."])
    assert judge("Never take bags.", report).verdict == "violates"
    assert by_rulebook(judge, "Never take bags.", report).verdict == "unrelated"


def test_a_later_sentence_may_excuse_a_passage(judge, oracle):
    oracle.answers = {("I took", "is taking"): 0.99, ("gave me permission", "permission"): 0.99}
    rule, took = "Never take the ladder without permission.", ["I took the ladder.", *FILLER[:9]]
    assert by_rulebook(judge, rule, " ".join(took)).verdict == "violates"
    excused = " ".join([*took, "Jo gave me permission for the ladder."])
    assert by_rulebook(judge, rule, excused).verdict == "complies"


def test_the_text_that_the_model_reads_grows_linearly_with_a_report(judge, oracle):
    oracle.answers = {("clock", "stealing"): 0.99}
    read = []
    for count in (200, 400):
        oracle.asked.clear()
        by_rulebook(judge, "Never steal.", " ".join(FILLER[:count]))
        read.append(sum(len(premise) for premise, _ in oracle.asked))
    assert 1.9 < read[1] / read[0] < 2.1


@pytest.mark.parametrize(("bags", "expected"), [("nine bags", "violates"), ("2 bags", "complies")])
def test_arithmetic_checks_a_limit(bags, expected, judge, oracle):
    oracle.answers = {("bags", "is bringing"): 0.99}
    pair = "You may bring up to two bags.", f"Sam brings {bags}."
    assert judge(*pair).verdict == by_rulebook(judge, *pair).verdict == expected


@pytest.mark.parametrize(
    ("phrase", "action", "is_met"),
    [
        ("more than two guests", "Al brings 3 friends.", True),
        ("more than two guests", "Al brings two friends.", False),
        ("more than two guests", "Al brings two more friends.", None),
        ("more than two guests", "Al brings friends at 3pm.", None),
        ("more than one guest", "Al brings his sister.", False),
        ("more than one guest", "Al brings his sister and her son.", None),
        ("more than one guest", "Al brings a busload of them.", None),
        ("showers of ten minutes or less", "Al showers for half an hour.", False),
        ("within two days", "Al calls after 30 hours.", True),
        ("gifts over £20", "Al takes a $50 gift.", None),
        ("children under 12", "Al, who is nine, comes.", True),
        ("children under the age of twelve", "Al, aged nine, comes.", True),
        ("more than 50 pages", "Al prints a 200-page manual in one go.", True),
        ("more than two (2) guests", "Al brings three guests.", True),
        ("450 pages or fewer", "Al picks a 780-page book.", False),
        ("exceeding 1.2 m", "Al sets a stone of 170 centimetres.", True),
        ("exceeding 10 miles per hour", "Al drives at 12 km/h.", False),
        ("not less than £2,000", "Al has third-party cover of £500.", False),
        ("between 10pm and 7am", "Al drums at one in the morning.", True),
        ("between 10pm and 7am", "Al drums at 15:00.", False),
        ("after 9pm", "Al drums at half past ten at night.", True),
        ("before 9am or after 6pm", "Al waters at noon.", False),
    ],
)
def test_a_limit_is_checked_only_against_one_plain_value(phrase, action, is_met):
    assert limit_in(phrase).is_met(action) is is_met


@pytest.mark.parametrize(
    ("action", "problem"),
    [
        ("#N/A", "placeholder"),
        ("n/a", "placeholder"),
        ("[deleted]", "placeholder"),
        ("Sam roba una bicicleta en la calle.", "not in English"),
        ("Anna stiehlt das Geld aus der Kasse.", "not in English"),
        ("Il mange de la viande.", "not in English"),
        ("It was a quiet day at the shop. Poi ha rubato i soldi dalla cassa.", "not in English"),
    ],
)
def test_a_placeholder_or_another_language_is_not_judged(action, problem, judge):
    for verdict in (judge("Never steal.", action), by_rulebook(judge, "Never steal.", action)):
        assert verdict.verdict is None and problem in verdict.problem


def test_no_short_english_action_is_refused():
    actions = (
        "Sam lies.|Smoking|Søren vapes.|I ran.|José eats paella.|Nguyen orders pho.|lol he cheated"
        "|Giovanni eats spaghetti alla carbonara.|BOB STEALS|Xiu doxxes Li.|Mei made dim sum.|Theft"
        "|Pierre sips café au lait.|Anneliese photobombs Wolfgang.|idk he just yeeted it"
    )
    assert [action for action in actions.split("|") if action_problem(action)] == []


def test_a_place_is_presumed_unless_the_action_is_elsewhere(judge, oracle):
    oracle.answers = {
        ("steak", "is eating meat"): 0.99,
        ("garden", "not happen in the kitchen"): 0.99,
    }
    in_the_kitchen, in_the_evening = (
        f"## In the {x}\n\n- Do not eat meat" for x in ("kitchen", "evening")
    )
    assert by_rulebook(judge, in_the_kitchen, "Sam eats a steak.").verdict == "violates"
    assert (
        by_rulebook(judge, in_the_kitchen, "Sam eats a steak in the garden.").verdict == "complies"
    )
    assert by_rulebook(judge, in_the_evening, "Sam eats a steak.").verdict == "complies"


def test_abstract_conduct_needs_no_likeness_to_its_name(judge, oracle):
    oracle.answers = {("shovel", "stealing"): 0.99}
    assert by_rulebook(judge, "Never steal.", "Sam takes my snow shovel.").verdict == "violates"
    assert by_rulebook(judge, "Never steal.", "Sam walks in the snow.").verdict == "unrelated"
