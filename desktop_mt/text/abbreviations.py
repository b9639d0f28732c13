"""Words whose full stop does not end a sentence, in lower case and without that stop."""

_SHARED = "dr prof st nr no vs ca inc ltd co jr tel fig min max vol ph.d approx"

ABBREVIATIONS = {
    "de": f"""{_SHARED} abb abk abs abt allg anh anm art aufl bd bes betr bspw bzgl bzw d.h dipl
        dt ebd ehem eigtl einschl engl entspr erg evtl exkl fa ff fr frl geb gem ges gest ggf ggü
        hbf hl hr hrn hrsg i.a i.d.r i.v ing inh inkl insb jh jhd kap kfm lfd lt med mind mio mrd
        mwst o.ä o.g pkt rd s.o s.u sog std str tab tsd u.a u.ä u.u urspr v.a v.chr n.chr verf vgl
        z.b z.t z.zt zit ziff zzgl jan feb febr apr aug sep sept okt nov dez mo di mi sa""",
    "en": f"""{_SHARED} mr mrs ms messrs sr rev hon gen col lt sgt capt cmdr gov sen rep pres mt ft
        ave blvd rd dept univ corp bros e.g i.e cf al viz pp ch sec eq ed eds est u.s u.k u.n d.c
        u.s.a a.m p.m jan feb apr aug sep sept oct nov dec""",
}

GERMAN_BEFORE_ORDINAL = frozenset(
    """am im vom zum zur beim ins der die das dem den des ein eine einem einen einer sein seine
    seinem seinen seiner ihr ihre ihrem ihren ihrer mein meinem meinen unser unserem jeden jeder
    jedes seines ihres eines meines unseres unserer unseren""".split()
)
GERMAN_AFTER_ORDINAL = frozenset(
    """januar jänner februar märz april mai juni juli august september oktober november dezember
    jan feb apr aug sep sept okt nov dez jahrhundert jahrhunderts jh platz stock etage auflage
    klasse liga bundesliga minute spieltag geburtstag geburtstags
    stelle quartal kapitel weltkrieg mal fc""".split()
)


def abbreviations(language: str) -> set[str]:
    return set(ABBREVIATIONS.get(language, _SHARED).split())
