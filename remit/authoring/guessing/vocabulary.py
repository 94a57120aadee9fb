"""The English words by which tools and arguments are usually named, sorted by what they say."""

from __future__ import annotations

import re

_WORD = re.compile(r"[A-Z]+s?(?![a-z])|[A-Z]?[a-z]+|[0-9]+")


def words_of(name: str) -> list[str]:
    """The words of a name or a sentence, in lower case."""
    return [word.lower() for word in _WORD.findall(name)]


def singular(word: str) -> str:
    """Also the plain form of a verb: `deletes` is `delete`."""
    if word.endswith("ies") and len(word) > 4:
        return word[:-3] + "y"
    if word.endswith(("sses", "ches", "shes", "xes")):
        return word[:-2]
    return (
        word[:-1]
        if word.endswith("s") and not word.endswith(("ss", "tus", "sis", "sms", "mms")) and len(word) > 2
        else word
    )


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


# Verbs.

READING = _set("""
    get list read search find fetch view show describe lookup look retrieve query check count inspect browse peek
    preview compare diff calculate compute estimate analyze analyse summarize summarise explain extract recommend
    suggest geocode translate display grep stat think
""")
THINGS_TOO = _set("list check view show display preview query count estimate look")
"""Reading verbs that name a thing in `deposit_check` or `share_list`."""
DESCRIBING_A_READ = READING | {"return"}
READING_IN_CHINESE = ("获取", "查询", "搜索", "查找", "列出", "读取", "返回")
DELETING = _set("""
    delete remove erase destroy drop purge wipe truncate trash clear prune discard uninstall rm del unlink decommission
    deprovision
""")
CANCELLING = _set("cancel void abort unsubscribe")
STOPPING = _set("kill terminate stop shutdown restart reboot disable drain evict")
RESETTING = _set("reset revert rollback restore")
RUNNING = _set("run exec execute eval evaluate spawn launch install deploy trigger dispatch invoke")
SHARING = _set("share invite grant authorize authorise permit unlock disarm")
REVOKING = _set("revoke ban kick suspend deactivate unshare offboard")
PAYING = _set("pay transfer wire remit withdraw refund charge donate")
BUYING = _set("buy purchase checkout order book reserve rent sell trade bid")
RELEASING = _set("merge publish release approve sign")
MESSAGING = _set("send post reply respond forward notify email mail message comment tweet broadcast")
SENDING = MESSAGING | _set("submit upload push call")
TAKING_A_CODE = _set("verify confirm login apply redeem unlock disarm")
EDITING = _set("update edit modify change set put patch write overwrite append replace rename move upsert")
CREATING = _set("create add new make insert generate register schedule init save store record log draft")
_OTHER_CHANGES = _set("""
    return exchange copy clone fork import turn rebuild reindex regenerate reorder resize
    export download reschedule assign unassign mark tag label star unstar follow unfollow like vote pin archive close
    reopen resolve dismiss reject accept decline confirm verify enable toggle start begin end finish complete
    apply attach detach link connect disconnect join leave subscribe request commit pull rebase stash sync refresh
    renew rotate lock block unblock mute manage configure fill click press type input enter drag select login
    logout convert format increment decrement increase decrease promote scale pause resume retry rerun flag
    report issue claim redeem ack acknowledge consume pop dequeue enqueue take acquire flush
""")
CHANGING = (
    DELETING | CANCELLING | STOPPING | RESETTING | RUNNING | SHARING | REVOKING | PAYING | BUYING | RELEASING | SENDING
    | CREATING | EDITING | _OTHER_CHANGES
)  # fmt: skip
ALSO_NOUNS = _set("""
    run install deploy trigger share invite grant transfer refund charge purchase checkout order book rent trade bid
    release post reply email mail message comment tweet call schedule store record log draft tag label star pin
    archive link request commit pull stash block type input format report issue flag claim start end new change import
    export download upload sign merge patch lock vote like scale
""")
"""Changing verbs that name a thing in `get_order` or `issue_read`."""

# Nouns in a tool's name.

CREDENTIALS = _set("password passphrase passcode credential secret token mfa totp 2fa")
KEY_KINDS = _set("api ssh gpg access secret private public deploy signing auth license")
ACCESS = _set("""
    permission role access privilege acl policy ownership owner member membership collaborator admin visibility
    webhook forwarding delegate firewall ingress allowlist whitelist
""")
ENTRANCES = _set("door garage gate lock")
DATABASES = _set("database db sql graphql gql cypher")
MONEY = _set("money payment transaction transfer fund payout invoice bill refund payee")
DIRECTORIES = _set("contact member employee colleague collaborator coworker people staff friend me")
PARTICULARS = _set("info information detail profile data record list directory id name email phone address book")
"""`get_user_info` is about users, and `get_user_tasks` is not."""
PUBLIC = _set("customer lead prospect candidate applicant subscriber follower")
"""People who put themselves on an agent's books."""
GOODS = _set("product item sku listing symbol ticker")
FILLED_IN_BY_STRANGERS = PUBLIC | _set("client seller buyer product listing order")
SERVING_THE_PUBLIC = PUBLIC | _set("ticket deal opportunity")
"""Where there are tools for these, anyone can become a contact or a user."""
OWN_RECORDS = _set("account profile")
REPOSITORIES = _set("repo repository")
OPEN_TO_ALL = REPOSITORIES | _set("user org organization package image model dataset")
"""Things of which anyone can make one, and so get it into the results of a search."""
CHATS = _set("channel chat room conversation")
CALENDARS = _set("calendar event meeting appointment")
MAIL = _set("mail email gmail")
PHONES = _set("sms mms call phone whatsapp fax dial")
MESSAGES = MAIL | _set("inbox message chat thread conversation sms dm")
WRITTEN_BY_OTHERS = (
    _set("""
    file document doc drive note attachment directory
    folder page webpage web website url html feed news article story post tweet review comment issue ticket discussion
    request notification alert log history content code commit gist advisory lead candidate applicant referral resume
    submission form survey feedback inquiry case voicemail transcript
""")
    | MESSAGES
    | CALENDARS
    | MONEY
)

# Words in an argument's name.

LINKS = _set("url uri link href endpoint webhook website callback")
HOSTS = _set("host hostname domain")
ADDRESSES = _set("email mail cc bcc")
PEOPLE = _set("""
    to recipient receiver addressee participant attendee guest invitee user username member assignee reviewer
    collaborator contact person people phone handle
""")
AUTHORS = _set("sender from by author creator requester reporter submitter organizer caller reply seller buyer")
PLACES = _set("address street ip cidr")
ACCOUNTS = _set("iban account payee beneficiary wallet")
IDS = _set("id uuid guid number sha pid ident identifier sku")
PATHS = _set("path file filename filepath dir dirname directory folder")
ENDS = _set("source src destination dest dst target")
"""Of a move or a copy."""
OUTPUTS = _set("output out save destination dest")
RIGHTS = _set("role permission privilege admin superuser visibility private public")
HIGH_RANKS = _set("admin administrator owner root superuser")
SECRETS = CREDENTIALS | _set("otp pin cvv pwd")
ONE_TIME = _set("verification confirmation security auth authentication otp mfa sms login")
CODE = _set("command cmd script sql statement javascript js shell")
TITLES = _set("title summary headline")
TEXTS = _set("""
    body content message text description subject note comment reason memo reference rationale caption location
    instruction prompt html markdown feedback detail explanation answer query keyword thought reasoning
""")
SETTINGS = _set("""
    date time day month year hour minute second datetime timestamp deadline due at start end since until duration
    timeout timezone tz zone format encoding language lang locale currency unit color colour font style theme size
    width height align alignment sort direction mode type kind limit offset page cursor priority label tag category
    emoji amount quantity price count selector coupon voucher promo discount
""")
