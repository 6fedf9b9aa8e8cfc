"""The words that headers are commonly made of, and their short forms."""

SHORT_FORMS = {
    "acct": "account", "addr": "address", "adr": "address", "amt": "amount", "avg": "average", "cd": "code",
    "cde": "code", "cnt": "count", "cntry": "country", "cnty": "county", "ctry": "country", "cty": "city",
    "cust": "customer", "dept": "department", "desc": "description", "descr": "description", "dest": "destination",
    "dt": "date", "dte": "date", "dttm": "timestamp", "eml": "email", "emp": "employee", "frst": "first",
    "gndr": "gender", "lst": "last", "mnth": "month", "mth": "month", "nbr": "number", "nm": "name",
    "nme": "name", "num": "number", "org": "organization", "pct": "percent", "ph": "phone", "phn": "phone",
    "pstl": "postal", "qty": "quantity", "ref": "reference", "tm": "time", "txn": "transaction", "yr": "year",
    "yrs": "years",
}  # fmt: skip

_SUBJECTS = """
    address amount city code count country county currency date email fecha gender hostname language latitud
    latitude longitud longitude month name nombre number pais phone postal postcode quarter state status
    telefon telefono time timestamp url year zip zipcode
"""
SUBJECTS = frozenset(_SUBJECTS.split())
"""These are known even beside a word that is not."""

_PARTS = """
    abbr abbreviation accident account acquired active activity actual added admin admission age agency agent
    alpha alt alternate annual applicant application approval approved area arrest arrival assessment asset
    assigned author award balance bank base begin beneficiary bill billing birth board booking borough
    borrower branch budget build building built business buyer calendar call campus candidate capital card
    carrier case category cell census center centre change check child claim class client close closed college
    color colour comment comments company complete completion construction contact contract contractor
    corporate cost course create created creation credit crime current customer daily data day death debit
    delivery department departure description destination device diag diagnosis director directorate discharge
    district doc document domain donor driver drop dropoff due effective election employee employer end entity
    entry epoch error establishment event expenditure expiration expiry export facility family fax fee field
    file filing final firm first fiscal for from full fund geo given grade grant group hire holder home
    hospital host hour http icd import incident income index industry info insert inspection inspector invoice
    iso issue issued item job key kind label land lang last lat legal level licence license licensee line link
    lng loan loc local location log login lon long mail mailing main manager manufacturer max member merchant
    method middle min mobile model modified municipal municipality native new note notes off office officer
    official old open opened operator order organisation organisational organization organizational origin
    original other owner page paid parcel parent part party path patient pay payee payer payment per percent
    period permanent permit person physical pickup place plan plant point policy population post posted
    practice premise premises previous price primary principal proc procedure prod product program project
    prop property provider publication purchase quantity race rate receipt received receiver recipient record
    reference reg region registered registration release remote report reported reporting request res
    residence resident response result revenue review sale sales sample school second secondary seller sender
    sent server service session sex ship shipping short site situs source sponsor staff start station stock
    stop store street student study sub submit submitted supplier survey target tax team tel telephone term
    text title total town trade trans transaction trip type unit update updated user utc value vehicle vendor
    version visit voter web website week weekday work worker zone
"""
# These only seem to be made of others.
_WHOLE = """
    accommodate advantage agency atrocity audacity authenticity average backlog barcode blockage capacity
    carnage catalog classification consolidate coverage damage discount dosage downtime drainage elasticity
    electricity encode estate ethnicity footage headphone homepage image interstate lifetime lineage linkage
    manage mandate maritime message microphone mileage nickname opacity orphanage outage overage overtime
    package passage percentage postage publicity realtime reportage runtime scarcity shortage signage
    simplicity smartphone specificity statement storage surname toxicity unicode uptime usage validate
    velocity voltage
"""
WORDS = SUBJECTS.union(_PARTS.split(), _WHOLE.split(), SHORT_FORMS)
