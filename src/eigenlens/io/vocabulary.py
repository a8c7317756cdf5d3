"""What people call their columns. Each pattern is meant for `fullmatch`."""

from __future__ import annotations

import re

from eigenlens.core.schema import Variables


def _any_case(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


# Labels, from the surest names to the vaguest.
LABELS = ("label", "class", "target", "labels")
LIKELY_LABEL = _any_case(
    r"(class|target|label)[\W_]?(label|name|var(iable)?)s?|species|diagnosis|variety|cultivar|"
    r"outcome|phenotype|survived|alive|churn(ed)?|attrition|exited|(is[\W_]?)?(fraud|spam)|group|"
    r"cluster|cell[\W_]?type|leiden|louvain"
)
VAGUE_LABEL = _any_case(r"classes|targets|category|type|kind|status|condition|treatment|y")
# In whole numbers, these sort the rows and measure nothing.
DESIGN = _any_case(
    r"(group|type|category|treatment|diet|batch|replicate|visit|plate|cluster|k?fold|region|site)"
    r"([\W_]*(no|nr|number))?"
)

_PERSON = "patient|participant|respondent|donor|proband|volunteer|speaker"
_SAMPLE = "subject|sample|specimen"  # which can also head "Maths" and "treated"
_OWNER = "individual|person|customer|client|user|student|employee|animal|mouse|rat|subj|pat"
_REARED = "chick|cow|pig|dog|plant|tree"  # measured again and again as they grow
_THING = (
    f"{_PERSON}|{_SAMPLE}|{_OWNER}|{_REARED}|observation|obs|record|row|case|passenger|image|item|"
    "serial|cell|gene|s|sl|sr"
)
_NUMBER = r"[\W_]*(no|nr|nbr|num|number|#)\.?"
_CODE = rf"[\W_]*(id|code|name|barcode)({_NUMBER})?"
# In whole numbers, these are never measurements. "acid" and "LIPID" must not match.
ID = re.compile(
    rf"(?i:(.*[\W_])?(id|uuid)|id[\W_][a-z]+|({_THING}){_CODE}|({_PERSON}|{_SAMPLE})({_NUMBER})?"
    rf"|barcode|iid|usubjid)|.*[a-z]I[dD]"
)
# These are ids where they count the rows, but "NO" and "cell number" can also be measured.
COUNTER = _any_case(rf"index|idx|ind|rk|rank|n°|key|code|({_THING})({_NUMBER})?|{_NUMBER}")
# Digits that are looked up, and never added.
ADDRESS = _any_case(r"(zip|post(al)?|fips|area)[\W_]?code|zip|fips|plz|(tele)?phone([\W_]?number)?")
# How pandas and R head the row names.
INDEX = _any_case(r"|unnamed: ?0(\.\d)?|\.\.\.1|__index_level_0__|row[._ ]?names?|_index")
PERSON = _any_case(rf"{_PERSON}|({_PERSON}|{_OWNER})({_CODE}|{_NUMBER})|usubjid")
# Whose rows stay in one fold. A person can give several samples, so people come first.
SUBJECTS = (
    PERSON,
    _any_case(rf"(id[\W_]*)?({_PERSON}|{_OWNER}|{_REARED}|subject)({_CODE}|{_NUMBER})?"),
    _any_case(rf"(id[\W_]*)?({_SAMPLE})({_CODE}|{_NUMBER})?"),
)

DATE = _any_case(r"(.*[\W_])?(date|datetime|timestamp|datum)([\W_].*)?")
YEAR = _any_case(
    r"((calendar|fiscal|survey|study|sampl(e|ing)|collection|report(ing)?)[\W_]?)?"
    r"(year|yr|jahr|ann[ée]e|anno|a[ñn]o|jaar)"
)
PERIOD = _any_case(r"time|period|time[\W_]period")  # calendar numbers only if they are years
MONTH = _any_case(r"month|mnth|monat|mois|mes")
PART_OF_DATE = _any_case(
    r"quarter|week|day|hour|hr|minute|weekday|doy|day[\W_]?of[\W_]?(week|month|year)|tag|jour"
)
FREE_TEXT = _any_case(r"(.*[\W_])?(comments?|notes?|remarks?|description|e-?mail|url|path)|name")

# Columns that a program writes beside the measurements, known by coming together.
EXPORTED_TOGETHER = (
    frozenset({"fid", "iid", "pat", "mat", "sex", "phenotype"}),  # plink
    frozenset({"chr", "start", "end", "strand", "length"}),  # featureCounts
    frozenset(  # Qualtrics
        {"startdate", "enddate", "status", "ipaddress", "progress", "duration (in seconds)"}
        | {"finished", "recordeddate", "responseid", "locationlatitude", "locationlongitude"}
        | {"distributionchannel", "userlanguage"}
    ),
)
# The reads that HTSeq and STAR gave to no gene.
UNASSIGNED = re.compile(
    r"__(no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)|"
    r"N_(unmapped|multimapping|noFeature|ambiguous)"
)

_NAMED = r"([\W_]*(ids?|names?|symbols?|accession))*"
# The header of a first column whose rows are variables, and what those variables are.
VARIABLES: tuple[tuple[re.Pattern[str], Variables], ...] = (
    (
        _any_case(
            r"#? ?((ensembl|entrez|hgnc|hugo)[\W_]*)?(genes?|transcripts?|probes?|probe[\W_]?sets?|"
            rf"mirnas?|proteins?|peptides?|z?otus?|asvs?|taxon|taxa|ensembl|entrez){_NAMED}|"
            r"id_ref|(hugo|hgnc)[\W_]*symbol|tx([\W_]?(id|name))?|tracking_id"
        ),
        "expression",
    ),
    (
        _any_case(
            r"(wave[\W_]?(length|number)s?|raman[\W_]?shift|chemical[\W_]?shift)([\W_].*)?|"
            r"nm|wl|lambda|cm\^?-1|1/cm|m/?z|ppm|2[\W_]?theta"
        ),
        "spectrum",
    ),
    (_any_case(rf"#? ?(variables?|features?|metabolites?|snps?|rs|cpgs?){_NAMED}"), "unknown"),
)
# What an assay's samples are called: by an archive, or as replicates of a condition.
ASSAYED = _any_case(
    r".*((?<![a-z])([SED]R[RXS]|GSM)\d{4}|TCGA\W|GTEX\W|\.(bam|cel)$).*|"
    r"(?=.*\d).*(?<![a-z])(sample|rep(licate)?|ctr?l|control|(un)?treated|(un)?trt|wt|ko|mock|"
    r"tumou?r|normal)(?![a-z]).*"
)
STATISTIC = _any_case(
    r"(.*[\W_])?(log\d*[\W_]?(fc|fold[\W_]?change)|fold[\W_]?change|lfcse|fdr|"
    r"[pq][\W_]?(val(ue)?|adj)|base[\W_]?mean|ave[\W_]?expr|importance)([\W_].*)?"
)
# What a table tells of each gene, as opposed to its amount in a sample. The second of each pair
# could name samples, and counts only beside the first.
DESCRIBING = (
    (
        _any_case(
            r"((gene|transcript|exon|eff(ective)?)[\W_]?)?(length|width)|gc[\W_]?(content|percent)|"
            r"chr(om(osome)?)?|(start|end)[\W_]?pos(ition)?|strand|tax[\W_]?id|entrez.*|"
            r"(row )?(m/?z|retention[\W_]?time)"
        ),
        _any_case(r"start|end|pos(ition)?|gc|rt|\(c\)m"),
    ),
    (
        STATISTIC,
        _any_case(r"[btfz]|lr|fc|stat(istic)?|z?score|log[\W_]?cpm|se|std[\W_]?err(or)?|pct\W\d"),
    ),
)
# A word that makes a column's name that of a quantity, not of a sample. Meant for `search`.
MEASUREMENT = _any_case(
    r"(?<![a-z])(n|num|number|size|length|mass|weight|mw|rate|ratio|mean|median|sd|max|min|score|"
    r"percent|degree|age|life|depth|temp(erature)?|ph|pi|charge|error|conservation|expression|"
    r"exons|power|energy|intensity|absorbance|transmittance|reflectance)(?![a-z])(?![\W_]*\d)"
)
NUMBERED_FEATURE = _any_case(r"(feat(ure)?|var(iable)?|pc|dim|emb(edding)?)[\W_]?\d+")

_DESCRIPTION = _any_case(r"(.*[\W_])?(name|symbol|country|state|region|city|date|time)s?")


def kind_of_variable(name: str) -> Variables | None:
    """What the rows are, if a column of this name lists variables."""
    return next((kind for pattern, kind in VARIABLES if pattern.fullmatch(name)), None)


def is_usual_name(name: str) -> bool:
    """Whether a word is much likelier to head a text column than to be a value in it."""
    patterns = (LIKELY_LABEL, VAGUE_LABEL, ID, _DESCRIPTION)
    is_known = name.lower() in LABELS or kind_of_variable(name) is not None
    return len(name) > 1 and (is_known or any(pattern.fullmatch(name) for pattern in patterns))
