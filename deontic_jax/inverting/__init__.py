"""Inverting norms.

`inverter` rewrites a norm with a phrase from `pools`, by grammar or with a `generator`, which
`generator_task` trains. `sets` derives training sets from the results, and `audit` checks a set.
"""
