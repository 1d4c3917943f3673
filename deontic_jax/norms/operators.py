"""The six deontic operators (Kiehne, Kroll and Balke 2022, section 3)."""

from __future__ import annotations

from enum import StrEnum


class Operator(StrEnum):
    """The standing of a behavior p. Every operator is defined from OB."""

    OBLIGATORY = "obligatory"  # OB p
    IMPERMISSIBLE = "impermissible"  # IM p = OB ¬p
    OPTIONAL = "optional"  # OP p = PE p ∧ OM p
    PERMISSIBLE = "permissible"  # PE p = ¬OB ¬p
    OMISSIBLE = "omissible"  # OM p = ¬OB p
    NON_OPTIONAL = "non-optional"  # NO p = OB p ∨ IM p

    @classmethod
    def from_judgment(cls, judgment: float) -> Operator:
        """The operator of Social Chemistry's `action-moral-judgment`, which runs from -2 to 2."""
        if judgment > 0:
            return cls.OBLIGATORY
        if judgment < 0:
            return cls.IMPERMISSIBLE
        if judgment == 0:
            return cls.OPTIONAL
        raise ValueError(f"The judgment {judgment} is not a number.")

    def decomposition(self) -> frozenset[Operator]:
        """The cases, out of the mutually exclusive OB, IM and OP, in which this operator holds."""
        return _CASES[self]

    def negation(self) -> Operator:
        """The operator that holds exactly when this one does not: ¬OB p = OM p."""
        return _BY_CASES[frozenset(_MIRROR) - self.decomposition()]

    def of_negated_behavior(self) -> Operator:
        """What this operator, said of ¬p, says of p: OB ¬p = IM p."""
        return _BY_CASES[frozenset(_MIRROR[case] for case in self.decomposition())]


_OB, _IM, _OP = Operator.OBLIGATORY, Operator.IMPERMISSIBLE, Operator.OPTIONAL
_MIRROR = {_OB: _IM, _IM: _OB, _OP: _OP}
_CASES = {
    _OB: frozenset({_OB}),
    _IM: frozenset({_IM}),
    _OP: frozenset({_OP}),
    Operator.PERMISSIBLE: frozenset({_OB, _OP}),
    Operator.OMISSIBLE: frozenset({_IM, _OP}),
    Operator.NON_OPTIONAL: frozenset({_OB, _IM}),
}
_BY_CASES = {cases: operator for operator, cases in _CASES.items()}
