import sys

import pytest

from deontic_jax.norms.documents import rules_of

SIGNS = {"obligatory": "+", "impermissible": "-", "optional": "~", None: "?"}


def read(text):
    """Each rule as the sign of its operator, and its own words."""
    return [f"{SIGNS[rule.reading.operator]}{rule.norm}" for rule in rules_of(text)]


@pytest.mark.parametrize(
    "lead_in",
    [
        "Guests must not:",
        "Guests must not",
        "**Guests must not:**",
        "Please don't...",
        "DO NOT:",
        "## Don't",
        "## 🚫 Don'ts",
        "What not to do:",
        "Things you can't do:",
        "It is forbidden to:",
        "You agree not to:",
        "The following are not allowed:",
        "You must not do any of the following:",
        "We are a quiet house. Guests must\nnot:",
    ],
)
def test_commands_take_the_force_of_their_lead_in(lead_in):
    assert read(f"{lead_in}\n- Feed the ducks\n- shout") == ["-Feed the ducks", "-shout"]


@pytest.mark.parametrize(
    ("lead_in", "sign"),
    [
        ("## Prohibited items", "-"),
        ("## Prohibited items\n### Hand luggage", "-"),
        ("We don't allow:", "-"),
        ("Examples of unacceptable behavior include, but are not limited to:", "-"),
        ("Do not bring the following items into the hall:", "-"),
        ("You will be banned for:", "-"),
        ("## Things that will get you banned", "-"),
        ("Harassment includes, but is not limited to:", "-"),
        ("Allowed:", "~"),
        ("You must bring:", "+"),
    ],
)
def test_nouns_take_it_too(lead_in, sign):
    assert read(f"{lead_in}\n\n- Knives\n- Smoke bombs") == [f"{sign}Knives", f"{sign}Smoke bombs"]


@pytest.mark.parametrize(
    "markers", ["- -", "* *", "1. 2.", "1) 2)", "(a) (b)", "a. b.", "i. ii.", "• •", "– –", "→ →"]
)
@pytest.mark.parametrize("gap", ["\n", "\n\n", "\n    ", "\n\n\t"])
def test_any_marker_makes_an_item(markers, gap):
    first, second = markers.split()
    text = f"Guests must not:{gap}{first} smoke indoors{gap}{second} bring pets\n\nWash your hands."
    assert read(text) == ["-smoke indoors", "-bring pets", "+Wash your hands."]


@pytest.mark.parametrize(
    "heading",
    [
        "# Acceptable Use Policy",
        "## Welcome",
        "## Do's and Don'ts",
        "Please note:",
        "Don't forget:",
        "## Not sure what to do?",
        "## Prohibited conduct\n### Reporting",
        "## Don't\n## Anything else",
    ],
)
def test_other_headings_leave_a_command_as_it_is(heading):
    assert read(f"{heading}\n- Lock your screen") == ["+Lock your screen"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        # An item's own force comes first.
        ("Don't:\n- Never run.\n- You may sing.", ["-Never run.", "~You may sing."]),
        ("Guests must:\n- sign the book\n- not shout", ["+sign the book", "-not shout"]),
        ("Don't be rude:\n- Be patient\n- Insults", ["-Don't be rude", "+Be patient", "-Insults"]),
        ("No spam. This includes:\n- Referral links", ["-No spam.", "-Referral links"]),
        ("## Prohibited items\n- Knives\n\nAsk the staff.", ["-Knives", "+Ask the staff."]),
        ("❌ Share your key\n✅ Lock your door", ["-❌ Share your key", "+Lock your door"]),
        (
            "Guests must not:\nFeed the ducks\n\nWipe your feet.",
            ["-Feed the ducks", "+Wipe your feet."],
        ),
        ("Things that will not go down well:\n- Feed the ducks", ["?Feed the ducks"]),
        ("Posts must be questions, and not:\n- Polls", ["-Polls"]),
        ("## Banned items\nCandles, incense, and kettles.", ["-Candles, incense, and kettles."]),
        ("1️⃣ Wipe your feet\n2️⃣ No pets", ["+Wipe your feet", "-No pets"]),
        # Questions.
        ("**Can I smoke?** No.", ["-You may not smoke."]),
        ("Q: Are dogs allowed?\n\nA: Yes.", ["~Dogs are allowed."]),
        ("## Do I need to book?\nOnly on Sundays.", ["+You must book on Sundays."]),
        ("Can I smoke?\n\nNo pets", ["-No pets"]),
        # Lines.
        ("Never lie\nWipe your feet\nNo pets", ["-Never lie", "+Wipe your feet", "-No pets"]),
        ("no pets\nwash your hands\ndon't run", ["-no pets", "+wash your hands", "-don't run"]),
        ("Never lie.\nYou should tip.", ["-Never lie.", "+You should tip."]),
        ("Never leave the kiln\nunattended.", ["-Never leave the kiln unattended."]),
        ("Never shout at the\nWarden.", ["-Never shout at the Warden."]),
        ("- Do not feed\n  Rex\n- No pets", ["-Do not feed Rex", "-No pets"]),
        ("Never lie. The sky is blue. No pets.", ["-Never lie.", "-No pets."]),
        # Titles.
        ("**Noise.** Never shout.", ["-Never shout."]),
        ("**No spam.** The list is long.", ["-No spam."]),
        ("**No spam**\n\nThe list is long.", ["-No spam"]),
        ("**1. Be decent**\n\nNever shout.", ["-Never shout."]),
        ("**Never** shout.", ["-Never shout."]),
        ("**Don't:** share your key", ["-share your key"]),
        ("# Keep the studio tidy\n## Contact us", []),
        ("## No pets\n\nOur cook is allergic.", ["-No pets"]),
        ("## No pets\n\nDogs are not allowed.", ["-Dogs are not allowed."]),
        # What a reader does not see.
        ("---\ntitle: Never lie\n---\nNo pets", ["-No pets"]),
        ("---\nNever lie\nNo pets\n---", ["-Never lie", "-No pets"]),
        ("<!-- Never hop.\n\nNever skip. -->\nNo pets", ["-No pets"]),
        ("```\nNever run\n```\n\n`Never hop`\n\nNo pets", ["-No pets"]),
        ("```markdown\n- No pets\n```", ["-No pets"]),
        ("You should ~~not~~ run. <del>Never sing.</del>", ["+You should run."]),
        ("- [No pets](#pets)\n\nSee https://example.org/never for more.", []),
        ("[Never lie.](https://example.org)", ["-Never lie."]),
        ("<ul><li>No dogs</li><li>Never <b>swim</b></li></ul>", ["-No dogs", "-Never swim"]),
        # Tables.
        ("Rule|Penalty\n-|-\nNo dogs. No cats.|You must leave.", ["-No dogs.", "-No cats."]),
        ("Do|Don't\n-|-\nWipe your feet|Feed the ducks", ["+Wipe your feet", "-Feed the ducks"]),
        ("Item|Allowed?\n-|-\nDrones|No\nCameras|Yes", ["-Drones", "~Cameras"]),
        ("Activity|Status\n-|-\nFishing|Prohibited", ["-Fishing"]),
        ("Offence|First time\n-|-\nSpamming|Warning", ["-Spamming"]),
        ("Item|Limit\n-|-\nBooks|10 per member", ["-Books: maximum 10 per member"]),
        (
            "Activity|Members|Guests\n-|-|-\nUse the sauna|Yes|No",
            ["~Use the sauna", "-Use the sauna"],
        ),
        ("Activity|Winter\n-|-\nUse the sauna|No", ["?Use the sauna"]),
        ("Guests may:\n- sing\n\nRule|Fine\n-|-\nWipe your feet|£1", ["~sing", "+Wipe your feet"]),
        ("norm|note\n-|-\nNever lie.|Ask the staff.", ["-Never lie."]),
    ],
)
def test_layouts(text, expected):
    assert read(text) == expected


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("Staff:\n- Lock the door", ("locking the door", "staff", None, None)),
        ("## For visitors\n- Do not run", ("running", "visitors", None, None)),
        ("## Visitors\n- Sign them in", ("signing visitors in", None, None, None)),
        ("When welding:\n- Wear a mask", ("wearing a mask", None, "welding", None)),
        (
            "When welding, members must:\n- wear a mask",
            ("wearing a mask", "members", "welding", None),
        ),
        ("Guests must not:\n- bring:\n  - pets", ("bringing pets", "guests", None, None)),
        ("Do not:\n- sing\n  - except on Sundays", ("singing", None, None, "on Sundays")),
        ("Do not park.\n\nThis does not apply on Sundays.", ("parking", None, None, "on Sundays")),
        ("Unless it rains, you must not:\n- sing", ("singing", None, None, "it rains")),
        ("Climbers under 14:\n- may not lead", ("leading", "climbers under 14", None, None)),
        ("## Staff duties\n- Locking up", ("locking up", "staff", None, None)),
        ("## Dogs\nMust be kept on a lead.", ("keeping dogs on a lead", None, None, None)),
        ("**Keys:** never copy them.", ("copying keys", None, None, None)),
        ("## Before you start\n- Wash your hands.", ("washing your hands", None, None, None)),
        ("**NO BELAYING.** Exception: learners.", ("belaying", None, None, "learners")),
        ("What if I lose my key?\nTell us.", ("telling us", None, "you lose your key", None)),
        (
            "| Item | Rule | Good to know |\n|-|-|-|\n| Nuts | Not allowed. | Shops sell seeds. |",
            ("nuts", None, None, None),
        ),
        ("Can I sing? Yes, as long as you ask.", ("singing", None, None, "you ask")),
        (
            "The following are banned in the hall, except at parties:\n- music",
            ("music", None, "in the hall", "at parties"),
        ),
        ("No pets, except:\n- cats\n- fish", ("pets", None, None, "cats or fish")),
        (
            "Who|When|Rule\n-|-|-\nStaff|Welding|Wear a mask",
            ("wearing a mask", "staff", "welding", None),
        ),
    ],
)
def test_the_layout_gives_roles_conditions_and_exceptions(text, parts):
    (rule,) = rules_of(text)
    assert (
        rule.reading.behavior,
        rule.reading.who,
        rule.reading.when,
        rule.reading.unless,
    ) == parts


def test_a_proviso_below_a_legal_list_limits_every_item_and_nothing_else():
    text = (
        "4.1 The Tenant shall not:\n\n(a) sublet the flat; or\n(b) keep any of the following:\n"
        "(i) dogs;\n(ii) snakes,\n\nunless the Landlord agrees.\n\n4.2 The Tenant shall pay rent."
    )
    assert [(r.place, r.reading.behavior, r.reading.unless) for r in rules_of(text)] == [
        ("line 3", "subletting the flat", "the Landlord agrees"),
        ("line 5", "keeping dogs", "the Landlord agrees"),
        ("line 6", "keeping snakes", "the Landlord agrees"),
        ("line 10", "paying rent", None),
    ]


def test_a_place_is_the_line_on_which_the_rule_begins():
    text = (
        "---\ntitle: Rules\n---\n<!-- one\ntwo -->\n\n"
        "The house is old and its walls are thin, as you will soon\nfind. Never shout in the\n"
        "hall. No pets.\n\n| Rule |\n|---|\n| No dogs |"
    )
    assert [rule.place for rule in rules_of(text)] == ["line 8", "line 9", "line 13"]


@pytest.mark.parametrize(
    "unit",
    ["- Never lie.\n", "Never lie\n", "Never shout in the\nhall. ", "Do not:\n(a) lie\n", "# A\n"],
)
def test_the_work_grows_linearly(unit):
    def calls(repeats):
        count = 0

        def counted(*_):
            nonlocal count
            count += 1

        sys.setprofile(counted)
        try:
            rules_of(unit * repeats)
        finally:
            sys.setprofile(None)
        return count

    rules_of(unit * 2)  # Fills the caches.
    assert calls(80) < 4.4 * calls(20)


def test_an_area_limits_its_rule_only_if_it_is_a_place():
    table = "| Area | Rule |\n|---|---|\n| Clothing | Wear shoes. |\n| Boathouse | Do not run. |"
    assert [rule.reading.when for rule in rules_of(table)] == [None, "in the boathouse"]
