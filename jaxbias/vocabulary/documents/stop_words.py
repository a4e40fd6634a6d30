"""Words that stand next to names, often with a capital, and tell where a name starts or ends. All are in lower case."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


OFFICES = _words("officer vice president chairman chairwoman director manager secretary treasurer analyst")
LEGAL_FORMS = _words("inc ltd llc llp plc corp gmbh ag kg")
INSTITUTIONS = _words(  # these end a name, or lead on to its "of"
    "bank university institute college school hospital museum ministry department republic academy society foundation "
    "capital markets securities partners group holdings associates advisors technologies systems labs"
)
APPEALS = _words(  # these open a sentence or an item before a name, and are no part of it
    "ask call contact email ping tell thank meet invite see visit remind congrats sorry morning use try install about"
)
PARTICLES = _words("of de del della di da do dos du la le van von der den ter bin al el")
AMOUNTS = _words(  # a number beside one of these is no model number
    "usd eur gbp jpy cny rmb inr chf cad aud brl mxn sek nok dkk pln rub zar krw "
    "thousand million millions billion billions crore crores percent"
)

_TITLES = _words(
    "mr mrs ms miss dr prof professor sir madam jr herr frau señor señora sr sra mme monsieur madame "
    "ceo cfo coo cto cio vp evp svp chief chair head controller founder co-founder senator governor minister"
)
_OPENERS = _words("i i'm ok okay dear hello hi hey gotcha thanks welcome today yesterday tomorrow")
_DATES = _words(  # April, May and June are also people
    "monday tuesday wednesday thursday friday saturday sunday "
    "january february march july august september october november december feb aug sep sept oct nov dec"
)
NEVER_TERMS = OFFICES | LEGAL_FORMS | _TITLES | _OPENERS | _DATES
