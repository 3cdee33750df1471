"""What we know about a speaker, as names of `Speaker`'s fields, and which part each job uses."""

# The consent form asks for these. An export tells them in this order, as far as that singles nobody out.
STATED_TRAITS = ("gender", "age_band", "region", "first_language")
TRAITS = (*STATED_TRAITS, "device")  # the recorder finds out the device
# Splits are kept even in these, the first before the second.
BALANCED_TRAITS = ("gender", "age_band")
