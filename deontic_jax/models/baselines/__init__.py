"""The networks of the taggers that NormMark is compared with."""
