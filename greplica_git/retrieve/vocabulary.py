"""Words that say little about which code a task concerns."""

from greplica_git.text.words import STOP_WORDS

# How people talk to an agent. These are not searched for.
_CHATTER = """
    actually ahead alright anything basically continue cool done everything explain fine fix fixed
    fixes fixing go going good great hello help hey hi im know like lets look looks maybe need
    needed needs nice nothing ok okay perfect pls proceed really someone something sorry sounds
    stuff sure tell thank thanks thing things think try trying understand want wanted wants well
    yeah yep yes
"""
# Words of any subject. They help to rank, but do not make a query a question about this code.
_COMMON = """
    able add added adding adds allow allowed allows already always around avoid back bad best better
    big bug bugs case cases change changed changes changing code come correct correctly create
    current currently data day days decide decided different easy end ensure every example few file
    files find first get gets getting give given handle handled handles handling happen happened
    happening happens high implement implemented improve issue issues keep keeps kept large last
    less little live lives long lot low made make makes making many mean means modify never new next
    off often old one part people place possible problem project properly put reason remove removed
    right run running runs say see set show simple small start step support take takes three time
    times today two update updated use used uses using value values way ways work worked working
    works write writing written wrong year
"""
# How a request to change code begins. Such a request is expected to bring words that are new.
_REQUESTS = """
    add allow avoid bump chore clean delete deprecate drop feat fix implement improve introduce
    migrate optimize perf refactor remove rename replace revert support update upgrade use
"""
REQUESTS = frozenset(_REQUESTS.split())
IGNORED = STOP_WORDS | frozenset(_CHATTER.split())
COMMON = frozenset(_COMMON.split())
