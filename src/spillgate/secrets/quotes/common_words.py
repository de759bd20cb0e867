"""Words that say nothing about where a line came from."""

_ENGLISH = """
    a about after all also an and any are as at be been before below but by can change could do does each
    edit else for from generated has have here how if in into is it its may more must never no not now of on
    one only or other our out own please same see set should so some than that the their them then there
    these they this those to under up use used using values variables was we were what when where which who
    will with without would yes you your automatically manually commit copy keep following information
"""
_CODE = """
    add append args assert async await bool boolean break case catch char class close const constructor
    continue def default defaults dict div elif end enum err error errors exception except export exports
    extends false final finally float fmt fn func function get getlogger impl import index init int integer
    interface isinstance item items kwargs len length let list logger logging main map module mut new nil
    none notimplementederror null number object open optional options os override package params pass print
    println private props pub public raise range read request require response result return self static str
    string struct super switch sys system throw true try type typeerror undefined value valueerror var void
    while write yield create table insert select varchar primary unique exists begin transaction
"""
_SETTINGS = """
    access account admin amqp api apis app application auth authentication aws backend backends base bin
    bucket build cache central certs client cloud com config configuration connection console core
    credentials data database db debug dev development dir directory disabled dist django docker domain east
    emailbackend enabled endpoint env environment eu example file filesystem files frontend git github gmail
    google googleapis host home html http https info internal io json key keys level lib local localhost log
    logs mail mailer memory metadata mode mongo mongodb mysql net node north oauth oauth2 org password path
    plain port postgres postgresql prod production project provider queue redis region root run secret
    secrets server service services session settings smtp south southeast northeast sqlite sqlite3 src ssl
    sslmode staging storage test testing text tls tmp token uri url us user username users usr utc utf v1 v2
    v3 verbose version warn warning web west worker www xml yaml america europe asia york london los angeles
    berlin accounts amazonaws azure callback uploads elasticsearch rabbitmq kafka sentry stripe sendgrid
    mailgun anthropic claude sonnet opus haiku openai gpt gemini llama qwen coder ollama mini turbo latest
    instruct model models embedding small large preview disable asyncpg psycopg2 jdbc apiversion kind opaque
    namespace 127 3000 3306 5000 5432 6379 8000 8080 27017 11434
"""
_COLUMNS = """
    active address amount at balance billing birth category city code company contact country created
    currency customer customers date description dob email first full id last line mobile name note notes
    order orders phone plan postal postcode price quantity role ssn state status street tier time timestamp
    title total updated zip firstname lastname createdat updatedat customerid userid signup
"""
_LICENCES = """
    above action agreed agreements apache applicable arising associated authors basis charge claim
    compliance conditions contract contributor copies copyright damages dealing dealings deal distribute
    distributed documentation either event express fitness found foundation free furnished general gnu
    governed governing granted hereby holders hope implied included including language later law liability
    liable licence license licensed licenses limitation limitations limited merchantability merge mit modify
    noninfringement notice obtain obtaining otherwise particular permission permissions permit person
    persons portions provided publish published purpose received redistribute required reserved
    restriction rights sell shall software source specific subject sublicense substantial terms tort unless
    useful warranties warranty whether whom work writing redistribution redistributions binary forms retain
    reproduce disclaimer disclaimed materials modification permitted met endorse promote products derived
    prior written neither nor contributors names direct indirect incidental special exemplary consequential
    distribution procurement substitute goods loss profits business interruption however caused theory
    strict negligence way even advised possibility such damage
"""
COMMON_WORDS = frozenset(f"{_ENGLISH}{_CODE}{_SETTINGS}{_COLUMNS}{_LICENCES}".encode().split())
