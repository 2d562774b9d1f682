"""The English wording that the gates know. Patterns are matched against `plain` sentences."""

import re


def plain(text: str) -> str:
    """Lower case, with no apostrophes, since people leave them out and phones curl them."""
    return " ".join(re.sub(r"[’'*]", "", text.lower()).split())


def _any(*choices: str) -> str:
    return "(?:" + "|".join(choices) + ")"


def _words(*choices: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w./-]){_any(*choices)}(?![\w/-])")


def _start(*choices: str) -> re.Pattern[str]:
    return re.compile(rf"{_any(*choices)}(?![\w/-])")


# What people say before they say something. Matched against the original text.
LEAD_IN = re.compile(
    r"(?:[\s,.!:;)*•–—-]+|\d{1,2}[.)] |(?:no(?=[,.!;:]| [-–—]| no\b| (?:don'?’?t|do|use|keep|we|i|you"
    r"|it|that|this|the|please|never|just|not|let'?s|wait|stop)\b|$)|stop(?=[,.!;:]| [-–—]|$)|nope|nah"
    r"|wait|hold on|hang on|hm+|um+|uh+|ugh+|ah|oh|ok(?:ay)?|yes|yeah|yep|well|so|and|but|also"
    r"|actually|anyways?|again|lol|sorry|hey|look(?=,)|right(?=,)|(?:great|good|cool|thanks)(?=[,.!]))\b)*",
    re.IGNORECASE,
)

# --- The user ---

_DO = (
    "use|keep|leave|store|put|name|call|return|raise|throw|log|wrap|validate|treat|pass|make"
    "|prefer|avoid|stick|follow|handle|default|represent|read|write|import|inject|define|split"
    "|switch|go with|go through|reuse|sort|round|parse|send|emit|fail|retry|cache|pin|hash|escape"
)
_CLAUSE = r"(?:^|(?<=[,;:–—-] )|(?<=\band )|(?<=\bbut )|(?<=\bso )|(?<=\bno ))"
_SOFTLY = r"(?:(?:please|just|lets|also|instead,?|(?:i want|i need|id like) you to) )*"
_NOT_AN_ORDER = (
    "know|think|see|understand|get|believe|remember|recall|have|mind|care|worry|forget|bother"
    "|seem|work|exist|match|look|feel|really|even|be|you|we|they|like|mean|want|need|do (?:that|this|it)"
)

OBJECTION = _words(
    r"^(?:\W|\d|ok|oh|ah|hm+|um+|uh+|lol| )*(?:no+(?! (?:problem|worries|thanks|thank|rush|idea|need to apolog))"
    r"|nope|nah|wait|stop|hold on|hang on|ugh+|wrong|but|actually|again)",
    r"(?:thats|this is|it is|its|is|are|you are|youre|seems?|looks?|feels?) (?:\w+ )?"
    r"(?:wrong|incorrect|backwards|overkill|redundant|unnecessary|misleading|confusing|off|hacky"
    r"|too \w+|not (?:quite |really )?(?:right|correct|true|what|how|needed|necessary|enough|good|ok))",
    r"not what i|i (?:\w+ )?(?:meant|said|told you|asked)|i mean|i (?:didnt|did not|never) (?:say|ask|want)",
    r"(?:i|we) (?:really )?(?:dont|do not) (?:really |even )?(?:like|want|need|think|agree|use)",
    r"you (?:\w+ )?(?:missed|forgot|broke|removed|deleted|ignored|didnt|did not|shouldnt|should|were supposed)",
    r"(?:doesnt|does not|dont) (?:seem|look|feel|make) (?:right|sense|good)|i disagree",
    r"why (?:dont|not|didnt) (?:you|we|just)|shouldnt (?:we|it|this|that|the)",
    r"still (?:not|doesnt|isnt|dont|wrong|broken|fail\w*|see\w*|show\w*|\w+ing)|isnt really",
)
REVERSAL = _words(
    r"revert|undo|roll (?:it |that |this )?back|(?:go|change|switch|put|move) (?:\w+ ){0,2}back",
    r"scratch that|on second thoughts?|thinking again|changed my mind|after all|forget (?:that|what)",
)
PROHIBITION = _words(
    rf"{_CLAUSE}{_SOFTLY}(?:dont|do not|never) (?!(?:{_NOT_AN_ORDER})\b)\w+",
    r"please (?:dont|do not|never|stop) \w+",
    r"(?<!\bi )(?<!\bwe )(?<!they )(?<!that )(?<!which )(?<!you )(?<!s )(?:dont|do not) "
    r"(?:ever|use|mock|add|touch|edit|put|store|hard-?code|log|swallow|catch|change|modify)",
    r"(?:should|must|shall) ?(?:not|nt|never) \w+|lets not \w+",
    r"(?:i|we) (?:really )?(?:dont|do not|never) (?:ever )?(?:want|use|allow)",
    rf"{_CLAUSE}{_SOFTLY}(?:stop \w+ing|avoid|no more)",
    r"^no (?!problem|worries|need|idea|thanks|change|luck|error|output|difference)"
    r"[\w.`-]+ (?:\w+ )?(?:for|in|on|inside|anywhere|ever|allowed|please)",
)
STANDING = _words(
    rf"{_CLAUSE}{_SOFTLY}(?:we |you )?(?:always|never(?! mind)) (?!\w+ed\b|saw\b|get\b|had\b)\w+",
    r"(?:should|must|to|please|we|you) (?:always|never) (?!\w+ed\b|saw\b|get\b|had\b)\w+",
    r"from now on|going forward|in (?:the )?future,|as a rule|(?:our|the) (?:convention|rule|policy) (?:here )?is",
    r"in this (?:repo|repository|project|codebase),? we|we (?:only )?use \S+ (?:here|everywhere|in this)",
)
CONTRAST = _words(r"instead(?: of)?|rather than|(?:would|id) rather|prefer")
DENIAL = re.compile(
    r"\w`?(?:,| -| —| and)? not (?!sure|yet|now|just|only|that|this|work|\w+ing\b)[`\w]"
)
NORM = _words(
    r"should|must|(?:has|have|needs?) to (?:be|stay|go|live|use|remain)|belongs? (?:in|to|under)",
    r"supposed to|we (?:only )?use|on purpose",
)
WISH = _words(
    r"(?:i|we) (?:do |also |really |just )*want|(?:id|i would|wed) (?:like|prefer|rather)"
)
ORDER = re.compile(rf"{_CLAUSE}{_SOFTLY}(?:only )?(?:{_DO}) (?!sure\b|a look|going\b|me\b)")
# The orders that say how things are to be, whatever else the sentence holds.
LASTING_ORDER = re.compile(
    rf"{_CLAUSE}{_SOFTLY}(?:only \w+|use|keep|store|prefer|stick (?:to|with)|treat|follow|represent"
    r"|raise|throw|return|validate|wrap|pin|leave .{1,60} (?:alone|as is|untouched)$)(?! going| working| on )\b"
)
CHANGE = _start(
    rf"{_SOFTLY}(?:remove|drop|delete|rename|replace|move|get rid|change|simplify|inline|invert|break out)"
)
CHOICE = _words(
    r"(?:lets|well|we will|we should|ill|i will|id|i want to|were going to|im going to) (?:just |rather )?"
    r"(?:use|go with|go for|stick (?:with|to)|keep|switch to|store|pick|choose|adopt|drop|stay)",
    r"(?:i|we|ive|weve) (?:chose|picked|decided|opted|went with|settled on)|decision:",
    r"(?:were|we are|im|i am) (?:going with|using|sticking with|switching to)|^(?:going with|using|chose)",
)
REASON = _words(
    r"because|since|so that|otherwise|to avoid|due to|cause|cuz|so (?:we|it|they|the|you)"
)
ALTERNATIVE = re.compile(
    r"(?:\binstead of|\brather than|, not) ([^,;:!?()]{2,60}?)"
    r"(?=[,;:!?()]|\.(?: |$)| (?:because|since|so|and|for|to|in|here|as|-|—) |$)",
    re.IGNORECASE,
)

_AUXILIARY = r"(?:is|are|was|were|do|does|did|can|could|should|would|will|shall|have|has)(?:nt)?"
QUESTION = _start(
    r"q:|(?:genuine |quick )?question",
    rf"(?:why|whats?|hows?|wheres?|who|any (?:idea|reason|other)|(?:when|which \w+) {_AUXILIARY})",
    r"(?:is|are|was|were|does|did|can|could|should|would|will|shall)(?:nt)? "
    r"(?:i|we|you|it|this|that|there|they|the|these|those)",
    r"(?:do|dont|have|havent) (?:i|we|you|they)",
)
REQUEST = re.compile(
    r"(?:can|could|would) (?:you|we) (?:please |also |maybe |just )*"
    r"(?=(?:not|use|keep|make|store|put|avoid|stop|stick|remove|rename|replace|move|change|switch|drop)\b)"
)
DOUBT = _words(
    r"maybe|perhaps|might|probably|wonder(?:ing)?|not sure|i guess|i assume|i suspect|possibly|could",
    r"what if|in theory|would have|should have|i thought|at some (?:future )?point|seems?|apparently",
    r"should (?:be (?:fine|ok|okay|able|good|better|easy|enough|there|done|fixed)|work|now|already|pass)",
    r"if i|when i|i (?:just|tried|got|get|see|saw|ran|noticed|expected)|i (?:dont|do not) (?:know|see)",
)
PASSING = _words(
    r"for now|right now|yet|first(?= |$)(?! (?:time|line|arg|param|col|class|name))|this time|today|tomorrow|later|temporar\w+",
    r"for the moment|before (?:we|you|that|continuing)|for (?:a|one) (?:sec\w*|moment|minute)|until (?:i|we)",
    r"anything|next|again|now",
)
# The running of a session, as opposed to the code that it leaves behind.
CHORE = _words(
    rf"{_CLAUSE}{_SOFTLY}(?:(?:dont|do not|never|always|not) )?(?:force[- ])?"
    r"(?:commit|push|pull|merge|rebase|stash|amend|squash|run|rerun|re-run|retry it|try|check|look|read|review"
    r"|show|tell|give|explain|list|open|continue|proceed|go (?:on|ahead)|investigate|debug|wait|start"
    r"|deploy|reply|respond|ask|search|grep|find|take a look|have a look|let me|talk|discuss|think|ignore|skip"
    r"|do (?:it|that|this)|fix (?:it|that|this|them|the)|keep going|restart|install|summari[sz]e|thanks?)",
    r"prs?|pull requests?|sub-?agents?|worktree|linear|jira|tickets?|skills?|the plan|a plan|todos?",
    r"(?:new|this|that|the|a|feature|separate|current|other|same|my) (?:branch|commit|issue|session)",
    r"git (?:clone|fetch|pull|push|stash|rebase|checkout|merge)|merge conflicts?|lint errors?",
)
# Words that mean nothing away from the conversation.
POINTING = _words(
    r"(?:option|approach|number|step|item|point|issue|suggestion|line)s? #?(?:\d+|[a-d])|#\d+",
    r"(?:do|with|for|skip|fix|and) \d(?=[,.)]|$| and)",
    r"(?:this|that|the (?:first|second|other|last|same|old)) (?:ones?|part|way|thing|bit|case|approach|change)",
    r"th[eo]se|above|below|like (?:this|that)|as before|https?:\S+",
)
VAGUE_SUBJECT = _start(r"(?:i think |i feel |then )?(?:it|its|this|that|they|there|which)")

# --- The agent ---

_I = r"(?:i|ill|i will|ive|i have|im|i am|im going to|i am going to|let me|lets|well|we will)"
_JUST = r"(?: (?:just|simply|also|now|therefore|instead|deliberately|intentionally))*"
SILENT = {
    "assumption": _words(
        rf"{_I}{_JUST} (?:assum(?:e|ed|ing)|presum(?:e|ed|ing)|guess(?:ed|ing)? (?:that|at|the))",
        r"^assuming|my assumption is|(?:on|under|with) the assumption",
        r"(?:not|isnt|wasnt|didnt|doesnt|dont|did not|does not) (?:specif|stat|say|mention)\w*.{0,80}"
        rf" {_I}{_JUST} \w+",
    ),
    "fallback": _words(
        rf"{_I}{_JUST} (?:fall(?:ing)? back|fell back|default(?:ed|ing)? (?:\w+ ){{0,3}}to)",
        rf"{_I}{_JUST} (?:hard-?cod(?:e|ed|ing)|stub(?:bed|bing)? (?:out|the|it)|work(?:ed|ing)? around)",
        rf"{_I}{_JUST} (?:use|used|using|add|added) an? (?:placeholder|hard-?coded|workaround)",
        r"^(?:falling back|defaulting) to",
    ),
    "skip": _words(
        rf"{_I}{_JUST} (?:skip(?:ped|ping)?|omit(?:ted|ting)?|(?:leave|leaving|left) out|comment(?:ed|ing)? out)",
        rf"{_I}{_JUST} (?:disabl(?:e|ed|ing)|suppress(?:ed|ing)?|silenc(?:e|ed|ing)) (?:\S+ ){{0,4}}"
        r"(?:tests?|checks?|validation|verification|warnings?|rule)",
        r"^skipping",
    ),
    "deferral": _words(
        rf"{_I}{_JUST} (?:defer(?:red|ring)?|postpon(?:e|ed|ing))",
        rf"{_I}{_JUST} (?:leav|left|us|keep|kept|remov|ignor|return|stor|treat|go|set|mak|drop|disabl|put|not)\w*"
        r" .{1,120} (?:for now|for later|as a todo|for a follow-?up)",
        rf"for now,? {_I}{_JUST} (?:leave|use|keep|remove|ignore|return|store|treat|go|set|make|drop|disable)",
    ),
}
# A cheap test of a whole reply, before it is cut into sentences.
WORTH_READING = re.compile(
    r"assum|presum|guess|specif|back|default|hard-?cod|stub|around|placeholder|skip|omit| out\b|disabl"
    r"|suppress|silenc|defer|postpon|for now|later|todo|follow|because|since|so that|instead|rather"
    r"|avoid|approach|switch|work|didn|doesn"
)
# The agent is asking, offering, or doing what it was told.
OPENLY = _words(
    r"want me to|should i|shall i|would you|do you|let me know|if you|unless you|please confirm",
    r"as (?:you )?(?:asked|requested|said|suggested|discussed|agreed)|per your|you (?:asked|said|mean|meant|want)",
    r"got it|understood|youre right|wrongly|incorrectly|mistakenly|i was wrong|i had assumed",
)
PIVOT = _words(
    r"(?:different|another|simpler|alternative) (?:approach|way|strategy)|instead|switch(?:ed|ing)? to",
    r"(?:doesnt|does not|wont|didnt|isnt going to|cant|cannot) work|giv(?:e|ing) up on|dead end",
)

# A rule about how to work holds for the whole repository, whichever file was open.
WORKFLOW = _words(
    r"commit messages?|(?:commit|push|merge|rebase|amend)(?:ing)? (?:\w+ )?(?:without|to|unless|directly|before)",
    r"(?:before|after) (?:you |every |each )?(?:commit|push|merg)\w*|force[- ]push\w*",
    r"prs?|pull requests?|sub-?agents?|ask me|p?npm|yarn|pip|uv|poetry",
)
