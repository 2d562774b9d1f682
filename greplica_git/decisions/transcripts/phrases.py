"""The English patterns that the gates look for, matched against text normalised by `plain`."""

import re

_START = r"(?<![\w./-])"


def _any(words: str) -> str:
    """Return a regex group that matches any of the comma-separated patterns."""
    return "(?:" + "|".join(re.split(r",\s+", words.strip())) + ")"


def _words(*choices: str) -> re.Pattern[str]:
    """Compile a regex that matches any of the patterns as whole words."""
    return re.compile(rf"{_START}(?:{'|'.join(choices)})(?![\w/-])")


# --- The user ---

_CLAUSE = r"(?:^|(?<=[,;:–—-] )|(?<=\band )|(?<=\bbut )|(?<=\bso )|(?<=\bno ))"
_SOFTENERS = r"(?:(?:please|just|lets|also|instead,?|(?:i want|i need|id like) you to) )*"
_OPENING = r"^(?:\W|\d|ok|oh|ah|hm+|um+|uh+|lol)*"
_NO = (
    r"no+(?! (?:problem|worries|thank|rush|idea|changes?|errors?|luck)"
    r"|,? th(?:anks|ats (?:all|it)))"
)
_FLAWED = _any(r"""
    wrong, incorrect, backwards, overkill, redundant, unnecessary, misleading, confusing, off,
    hacky, worse, ugly, too \w+, no longer (?:needed|supported|valid|used), obsolete, outdated,
    duplicated?, complicated, convoluted, brittle, fragile, pointless, useless, inconsistent, weird,
    not (?:\w+ )?(?:right|correct|true|what|how|needed|necessary|enough|good|ok|helping|helpful)
""")

# The user plainly turns down what the agent did.
REFUSAL = _words(
    rf"{_OPENING}(?:{_NO}|nope|nah|stop|wrong|actually|wait)",
    rf"(?:thats|this is|that is|its|youre|you are) {_FLAWED}",
    r"not what i|not like that|i (?:already |just )?(?:said|told you)",
)
OBJECTION = _words(
    REFUSAL.pattern,
    rf"{_OPENING}(?:hold on|hang on|ugh+|but|again|sorry|instead)",
    rf"(?:thats|its|is|are|theyre|seems?|looks?|feels?) (?:\w+ ){{0,2}}{_FLAWED}",
    r"i (?:\w+ )?(?:meant|said|asked)|i mean|my point is|i (?:didnt|did not|never) (?:say|ask)",
    r"(?:i|we) (?:really )?(?:dont|do not) (?:\w+ )?(?:like|want|need|think|agree|use)",
    r"you (?:\w+ )?(?:missed|forgot|broke|removed|deleted|ignored|didnt|did not|should(?:nt)?)",
    r"(?:doesnt|does not|dont) (?:seem|look|feel|make) (?:to be )?(?:right|sense|good)",
    r"why (?:dont|didnt|cant|would) (?:you|we)|why not|^shouldnt|(?:thats|that is|this is) not",
    r"still (?:not|doesnt|isnt|dont|wrong|broken|fails|sees?|shows?|has|reads|\w+ing)",
    r"isnt really|i disagree|no need (?:for|to)|no longer needed|i thought (?:we|the|it)",
)
# Finding fault in a roundabout way, often as a question. It never makes a claim by itself.
MISGIVING = _words(
    rf"(?:be|being|gets?|getting|seems?|feels?) (?:\w+ ){{0,2}}{_FLAWED}",
    r"you (?:also |just |even )?(?:said|claimed|changed|introduced|dropped|made up|were supposed)",
    r"where (?:do|did) you get|why did we|why (?:\w+ )?(?:arent|isnt|dont)",
    r"(?:is|are|its|theyre) (?:just|only) \w+ing|(?:it|they|this) only \w+s",
    r"does(?:nt| not) (?:actually|really)",
    r"(?:i|we) (?:dont|do not|cant|cannot) see|(?:not|isnt|arent) (?:working|showing|used|needed)",
    r"(?:doesnt|does not|didnt|did not) (?:work|help|fix|match|belong)",
    r"(?:we|this|that|it) (?:broke|breaks|lost)",
    r"(?:dont|doesnt|isnt|not) .{1,60} any ?more",
    r"^(?:clarification|correction|to clarify|to be clear)",
    r"(?:better|cleaner|simpler|safer) (?:idea |way |approach )?(?:to|if)|(?:can|to) simplify",
    r"(?:this|that|it|these|they) should (?:still |really |just |also )?"
    r"(?:be|have|use|say|go|stay|live)",
    r"(?:couldnt|cant|shouldnt|wouldnt|dont|didnt|arent) (?:we|you|it|this|that)",
    r"^is(?:nt| the \w+ not) ",
    r"(?:can|could) (?:we |you )?(?:keep|fix (?:it|this|that)|avoid|reuse|revert)",
    r"do we (?:really |even |still )?need",
    r"(?:we|theres?) (?:is )?already \w+|i(?:ve)? still (?:got|get|see|have)",
    r"not (?:a fan|happy|convinced|sure (?:about|i like))",
)
REVERSAL = _words(
    r"revert|undo|roll (?:it |that |this )?back|(?:go|change|switch|put|bring) (?:it |that )?back",
    r"scratch that|on second thoughts?|thinking again|changed my mind|forget (?:that|what i)",
)

_NO_ORDER = _any("""
    know, think, see, understand, get, believe, remember, recall, have, mind, care, worry, forget,
    bother, seem, work, exist, match, look, feel, really, even, be, you, we, they, like, mean,
    want, need, do, jump
""")
# An order that ends in a pronoun ("don't set it") has its object in the conversation.
_PRONOUN = r"(?:it|them|this|that|anything)\b"
_VERB = rf"(?!(?:{_NO_ORDER}|\w+[^be]ed)\b)[\w-]+(?= (?!{_PRONOUN}))"
_CODE_VERB = _any("ever, use, mock, add, touch, edit, put, store, hard-?code, log, swallow, catch")
PROHIBITION = _words(
    rf"(?:{_CLAUSE}{_SOFTENERS}|please )(?:dont|do not|never) {_VERB}",
    # With no punctuation, only the verb shows that an order begins.
    r"(?<!\bi )(?<!they )(?<!that )(?<!which )(?<!you )(?<!s )(?<!ly )"
    rf"(?:dont|do not|never) {_CODE_VERB}(?! (?:it|them)\b)",
    rf"(?:should|must) ?(?:not|nt|never) \w+|(?:lets not|(?:better|best) not to) {_VERB}",
    r"(?:i|we) (?:really )?(?:dont|do not|never) (?:ever )?(?:want|use|allow)",
    rf"{_CLAUSE}{_SOFTENERS}(?:stop \w+ing|avoid|no more)",
    rf"{_CLAUSE}(?:we (?:dont|do not) need|i dont think we need|no need for)"
    rf"(?! to|\W*$| {_PRONOUN})",
    r"^no (?!problem|worries|need|idea|thank|change|luck|error|output|differ|further|\w+_)"
    r"[\w.`-]+ (?:\w+ )?(?:for|in|on|inside|anywhere|ever|allowed|please)",
)
ALWAYS_OR_NEVER = (
    r"(?:always|never) (?!(?:\w+ed|\w+[^s]s|mind|saw|get|had|have|see|seem|been)\b)\w+"
)
STANDING = _words(
    rf"{_CLAUSE}{_SOFTENERS}{ALWAYS_OR_NEVER}"
    rf"|(?:should|must|please|we|you to|need to) {ALWAYS_OR_NEVER}",
    r"(?:dont|do not) (?:amend|squash|rebase|force[- ]push|merge|push|commit) "
    r"(?:commits|branches|directly|without|to (?:main|master|trunk))",
    r"from now on|going forward|as a rule|(?:our|the) (?:convention|rule|policy) (?:here )?is",
    r"in this (?:repo|repository|project|codebase),? we",
    r"we (?:only )?use \S+ (?:here|everywhere|in this)",
)
CONTRAST = _words(r"instead(?: of)?|rather than|(?:would|id) rather|prefer")
DENIAL = re.compile(
    r"(?:,| -| —| and|\b(?:use|keep|store|be|in|as)(?: (?!is|are|that|its?\b)\S+){1,3})"
    r" not (?!sure|yet|now|just|only|th(?:at|is)|work|be\b)\S"
)
NORM = _words(
    r"should|must|(?:has|have|needs?) to (?:be|stay|go|live|use|remain)",
    r"belongs? (?:in|to|under)|supposed to|we (?:only )?use|on purpose",
)
WISH = _words(
    r"(?:(?:i|we) (?:do |also |really |just )*want|(?:id|i would|wed) like)"
    r"(?! you| to (?:add|see|know|run|create|test|try|write|build|understand|implement|start))"
)

_LASTING = _any(r"""
    use, keep(?! going| working| on\b| in mind), store, prefer, stick (?:to|with), treat,
    follow (?:the |our )?(?:existing|same|\S+ (?:convention|pattern|style)s?),
    represent, raise, throw, return, validate, wrap, pin, put, only (?!if|when|the|an?\b)\w+,
    leave .{1,60} (?:alone|as (?:it )?is|as they are|untouched)
""")
_DO = _any(r"""
    leave, name, call, log, pass, make(?! sure), handle, default, import, inject, define, split,
    switch, go with, go through, reuse, sort, round, parse, send, emit, fail, cache, hash, escape,
    write, read, replace, move
""")
ORDER = _words(rf"(?:^|(?<=[,;:–—-] )){_SOFTENERS}(?:{_LASTING}|{_DO})")
_PICK = _any("use, go with, go for, stick (?:with|to), keep, switch to, store, pick, adopt, stay")
CHOICE = _words(
    rf"(?:lets|well|we will|we should|ill|i will|id|i want to|going to) (?:just |rather )?{_PICK}"
    rf"(?! {_PRONOUN})",
    r"(?:i|we|ive|weve) (?:chose|picked|decided|opted|went with|settled on|used)|^decision(?=:)",
    r"^(?:were|we are|im|i am) (?:going with|using|sticking with|switching to)",
    r"^(?:going with|using(?= .* (?:because|since) )|chose)",
)
REASON = _words(r"because|since|so that|otherwise|to avoid|due to|cause|cuz|so (?:we|it|they|the)")
ALTERNATIVE = re.compile(
    r"(?:\binstead of|\brather than|, not) ([^,;:!?()]{2,60}?)"
    r"(?=[,;:!?()]|\.(?: |$)| (?:because|since|so|and|for|to|in|here|as|-|—) |$)",
    re.IGNORECASE,
)

_AUXILIARY = r"(?:is|are|was|were|does|did|can|could|should|would|will|shall)(?:nt)?"
QUESTION = _words(
    r"^(?:or |then )?(?:q(?=:)|(?:genuine |quick )?question|why|whats?|hows?|wheres?|who"
    rf"|any (?:idea|reason|other)|(?:when|which \w+) (?:do|{_AUXILIARY})"
    rf"|{_AUXILIARY}(?! (?:not|never|always|be|use)\b)"
    r"|(?:do|dont|have|havent) (?:i|we|you|they))"
)
# An order in the shape of a question.
REQUEST = re.compile(
    r"(?:can|could|would) (?:you|we) (?:please |also |maybe |just )*"
    r"(?=(?:not|use|keep|store|put|avoid|stop|stick|remove|rename|replace|change|switch|drop)\b)"
)
_ERRAND = _any(r"""
    commit, push, pull, merge, rebase, stash, amend, squash, run, re-?run, try, check, look, review,
    show me, tell, give, explain, list, open, continue, proceed, go (?:on|ahead), investigate,
    debug, wait, start, deploy, reply, respond, ask, search, grep, find, (?:take|have) a look,
    let me, talk, discuss, think, do (?:it|that|this), fix, keep going, restart, spend,
    summari[sz]e, thanks?, spawn, update the (?:docs?|plan|issue), read the
""")
_JOINING = _any("""
    and, or, but, so, to, for, in, on, of, at, with, from, about, that, which, instead, is, are,
    was, first, yet, now, too, here, please, as, if, when, since, because, then, rather, i, we, you
""")
# The noun before this ends its phrase, as "ticket" does not in "ticket prices".
_PHRASE_END = rf"(?=\W*$|\W\W| \W| \d| {_JOINING}\b)"
_TOOL = _any(r"""
    prs?, pull requests?, sub-?agents?, worktrees?, linear, jira, tickets?, skills?, plan(?: doc)?,
    todos?, branch, commit, issue, merge conflicts?, lint errors?
""")
_HANDLING = _any(r"""
    creat(?:e|ing), open, file, raise, make, update, close, start, write, spawn, use, run, check,
    switch to, (?:add|put|move|log|track|post) (?:it|this|that|them) (?:in|to|on|into), skip, fix,
    resolve, need(?: for)?, want
""")
# A tool's name is an everyday word too, so it takes a verb to make an errand of it.
_TOOLING = (
    rf"{_HANDLING} (?:(?:an?|the|this|that|my|new|separate|feature|full|linear|jira|github) )*"
    rf"{_TOOL}{_PHRASE_END}"
    r"|(?:in|on|to) (?:this|that|the same|a new|a separate|another) (?:branch|pr)"
    r"|git (?:clone|fetch|pull|push|stash|rebase|checkout|merge)"
)
# The running of a session, as opposed to the code that it leaves behind.
CHORE = _words(
    rf"^{_SOFTENERS}(?:(?:you|we) (?:\w+ )?should |dont |do not |not )?(?:force[- ])?{_ERRAND}",
    rf"^{_SOFTENERS}(?:ignore|skip|install)|lets not {_ERRAND}",
    _TOOLING,
)
# A rule about how to work holds for the whole repository, whichever file was open.
WORKFLOW = _words(
    r"(?:commit|push|merge|rebase|amend)(?:ing)? (?:\w+ )?(?:without|to|unless|directly|before)",
    r"(?:before|after) (?:you |every |each )?(?:commit|push|merg|finish|open)\w*",
    r"force[- ]push\w*|(?:amend|squash|sign)\w* (?:\w+ )?commits?|conventional commits",
    r"commit messages?|prs?|pull requests?|sub-?agents?|ask me|p?npm|yarn|bun|pip|uv|poetry",
    r"(?:feature|main|master|new) branch(?:es)?|git \w+|co-authored\S*",
    r"(?:run|skip)\w* (?:\S+ ){0,3}(?:tests?|suite|lint\w*|format\w*|type-?check\w*|build|ci)",
    r"linters?|formatters?|pre-commit|tdd",
)
# A rule also holds for the whole repository if it says so, or is about how all code is written.
EVERYWHERE = _words(
    r"everywhere|anywhere|wherever|(?:project|repo)[- ]wide",
    r"(?:in|across|throughout|for) (?:this|the|our) (?:whole |entire )?"
    r"(?:repo|repository|project|code ?base|app)",
    r"(?:all|every|any) (?:new )?(?:files?|code|modules?|functions?)",
    r"docstrings?|type (?:hints|annotations)|emojis?|indent\w*|(?:us|british|american) english",
    r"backwards?[- ]compat\w*",
)
# Words that mean nothing away from the conversation.
CONTEXT_DEPENDENT = _words(
    r"(?:option|approach|number|step|item|point|issue|suggestion|line)s? #?(?:\d+|[a-d])|#\d+",
    r"(?:do|with|for|skip|fix|and) \d(?=[,.)]|$| and)|th[eo]se(?=\W*$)|^th[eo]se|both(?=\W*$|,)",
    r"(?:this|that|the (?:first|second|other|last|same|old)) (?:ones?|part|way|bit|approach)",
    r"the one|(?:this|that) change|thing|(?:above|below)(?! \d| the\b| an?\b| zero)",
    r"like (?:this|that)|as before|https?:\S+",
)
VAGUE_SUBJECT = _words(r"^(?:i think |i feel |then )?(?:its?|this|that|they|there|which|each)")

# --- The agent ---

_I = _any("i, ill, i will, ive, i have, im, i am, im going to, i am going to, let me, lets, well")
_I += r"(?: (?:just|simply|also|now|therefore|instead|deliberately|intentionally))*"
_STOPGAP = r"(?:leav|left|us|keep|kept|remov|ignor|return|stor|treat|go|set|mak|drop|disabl|put)\w*"
SILENT = {
    "assumption": _words(
        rf"{_I} (?:assum(?:e|ed|ing)|presum(?:e|ed|ing)|guess(?:ed|ing) (?:that|at|the))",
        r"^assuming|my assumption is|(?:on|under|with) the assumption",
        rf"(?:not|isnt|wasnt|didnt|doesnt|dont) (?:specif\w+|say|stated?)\b.{{0,80}} {_I} \w+",
    ),
    "fallback": _words(
        rf"{_I} (?:fall(?:ing)? back|fell back|default(?:ed|ing)? (?:\w+ ){{0,3}}to)",
        rf"{_I} (?:hard-?cod(?:e|ed|ing)|stub(?:bed|bing)? (?:out|the))",
        rf"{_I} (?:use|used|using|add|added) an? (?:placeholder|hard-?coded|workaround)",
        r"^(?:falling back|defaulting) to",
    ),
    "skip": _words(
        rf"{_I} (?:skip(?:ped|ping)?|omit(?:ted|ting)?|(?:leave|leaving|left|comment\w*) out)",
        rf"{_I} (?:disabl(?:e|ed|ing)|suppress(?:ed|ing)?|silenc(?:e|ed|ing)) (?:\S+ ){{0,4}}"
        r"(?:tests?|checks?|validation|verification|warnings?|rule)",
        r"^skipping",
    ),
    "deferral": _words(
        rf"{_I} (?:defer(?:red|ring)?|postpon(?:e|ed|ing))",
        rf"{_I} {_STOPGAP} .{{1,120}} (?:for now|for later|as a todo|for a follow-?up)",
        rf"for now,? {_I} {_STOPGAP}",
    ),
}
# The agent is asking, offering, reporting its own mistake, or doing what it was told.
NOT_SILENT = _words(
    r"want me to|should i|shall i|would you|do you|let me know|if you|unless you|please confirm",
    r"as (?:you )?(?:asked|requested|said|suggested|discussed|agreed)|per your|got it|understood",
    r"you (?:asked|said|mentioned)|youre right|wrongly|incorrectly|mistakenly|i was wrong",
    r"(?:as|than) i \w+ed",
)
# The agent speaks of its own routine, or of something that only the conversation explains.
AGENT_CHORE = _words(
    _TOOLING,
    rf"(?:review(?:er)?|comment|suggestion|finding|tool|step|pr|pull request|sub-?agent)s?"
    rf"{_PHRASE_END}",
    rf"(?:commit|push)(?:ted|ed|ting|ing|s?{_PHRASE_END})|assuming you",
    # With no subject and no reason, it is a heading or a line of progress.
    r"^(?:skipping|falling back)(?!.* (?:for now|when|if)\b)",
    # What it passes over is a remark of a review, or a step of its own routine.
    r"(?:skip|defer)\w*(?=\W*$|\W\W| \W| deliberately| intentionally)|the rest|everything else",
    r"skip\w* (?:\S+ ){0,3}(?:plan|planning|task tracking|re-?run|spike|playbook|brainstorming)",
    r"let me (?:look|check|see|ask)|(?:put|us|treat)\w* it",
    r"(?:skip|leav|left|defer|keep|kept|omit|ignor)\w* (?:this|that|these|those)",
    r"(?:skip|leav|left|defer|keep|kept|omit|ignor|mak|remov)\w* (?:it|them|both|all)",
    r"lint\w*|warnings?|refactor\w*|extraction",
    r"#\d+|youre|running|reading|checking|searching",
)
CONFIRMING = _words(r"ok|okay|right|correct|sounds? good|works? for you|prefer|rather|agree")
PIVOT = _words(
    r"(?:different|another|simpler|alternative) (?:approach|way|strategy)|instead(?! of)",
    r"(?:doesnt|does not|wont|didnt|isnt going to|cant|cannot) work|switch(?:ed|ing)? to",
    r"giv(?:e|ing) up on|dead end",
)
# A prefilter: one search rules out most of an agent's sentences.
AGENT_CUE = _words(*(cue.pattern.removeprefix(_START) for cue in (*SILENT.values(), REASON, PIVOT)))
