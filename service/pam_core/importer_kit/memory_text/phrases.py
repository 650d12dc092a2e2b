"""Lists what an assistant says around its list, in the form and order of `languages.py`."""

from pam_core.importer_kit.memory_text.languages import Row

# Whole sentences that open or close an answer.
COURTESIES: Row = (
    "sure( thing)?|of course|certainly|absolutely|okay|ok|got it|alright|done|here you (are|go)"
    "|(great|good) question|no problem|happy to help|hi|hello|hey( there)?|thanks for asking",
    "claro( que sim)?|com certeza|certo|olá",
    "por supuesto|claro que sí|hola",
    "bien sûr|d'accord|voilà|bonjour",
    "gerne?|klar|natürlich|hallo",
    "はい|もちろんです|(承知|了解)(いた)?しました",
    "好的|当然(可以)?|當然(可以)?|没问题",
    "네|물론(입니다|이죠)|알겠습니다",
)

# Parts of a sentence about the list itself.
ANNOUNCEMENTS: Row = (
    r"^([\w ]{1,12}[,—] ?)?(here|below)( is| are|'s)"
    r"|\b(what|everything|all|things)( else| that)? i('ve| have)? "
    r"(\w+ )?(know|remember|recall|stored|saved|learned|(have|got)( on| about| for| so far|$))\b"
    r"|^(\w+, )?i (also )?(remember|recall)\b|\b(export|list) is (not )?(complete|exhaustive)"
    r"|^(that|this|these)('s| is| are| covers| should be) (about )?(all|everything|it\b|the (\w+ )?"
    r"(set|list|lot|memories|entries))|\b(in|from|on) my (\w+ )?memory|(stored|saved) memories"
    r"|\b(based on|from|across) our (\w+ )?(conversations|chats)|\bmemory (export|dump)"
    r"|^end of (the )?(export|list|memor)|^imported from|\babout you$"
    r"|\b(knows|remembers) about (me|you)\b",
    r"aqui (está|estão)|\b(tudo )?o que (eu )?(lembro|sei|tenho)|lista (está )?completa"
    "|^isso é tudo|conjunto completo|minha memória|memórias (salvas|armazenadas)|^importado de",
    "aquí (está|tienes|va)|lo que (recuerdo|sé|tengo)|^es[ot]o es todo|mi memoria",
    "^voici|ce (que|dont) (je|j'ai)|^c'est tout|liste (est )?complète|ma mémoire|^importé de",
    "^hier (ist|sind)|was ich (mir )?(über|von)|vollständige liste|^das (ist|war|wäre) alles"
    "|meine[mnr]? (gedächtnis|erinnerungen)|^importiert (aus|von)",
    "(記憶|保存|把握)し?(て|されて)いる(内容|情報|こと)|覚えている(内容|情報|こと)|以上(です|が)"
    "|(以下|次)の(通り|とおり)です|インポート元",
    "以[下上]就?是|我(目前)?所?(记得|記得|记住|記住)|完整的?(列表|清单)|[导匯]入(自|来源)",
    "기억하(고 있)?는 (내용|정보|것)|다음과 같습니다|이상입니다|전부입니다|가져온 (곳|위치)",
    # Italian, Dutch, Russian, Polish and Turkish, for which only remarks are known.
    "^ecco (tutto|cosa|quello|ciò)|^questo è tutto|wat ik (me )?over|^dat is alles|^вот (что|всё)"
    "|^это всё|^oto (co|wszystko)|^to wszystko|hakkında (bildik|hatırladık)|içe aktarıldı",
)

# Parts of such a sentence that tell only where it opens an answer and ends in a colon.
OPENINGS: Row = (
    r"\b(about|of|on|regarding) (you|me|the user)\b|\b(following|these|some|the) (\w+ )?"
    r"(information|info|details|facts|memories|notes|context)( so far)?$"
    r"|\b(a|quick|brief) (summary|overview|rundown)\b"
    r"|\bi('ve| have)? (\w+ )?(know|noted|stored|saved|learned|gathered|picked up|found|retained)\b"
    r"|\bmy (\w+ )?(memory|memories|notes|records)|\bas requested",
    "(sobre|de) você|seguintes informações",
    r"(sobre|de) (ti|usted)\b|siguiente información",
    r"(sur|de) (toi|vous)\b|à (ton|votre) sujet|informations suivantes",
    r"(über|von) (dich|dir|sie|ihnen)\b|folgende informationen",
    "あなた(について|に関する)",
    "[关關][于於][你您]|[对對][你您]的了解",
    "(당신|사용자님?|회원님)에 (대해|대한|관해|관한)",
)

# The start of an instruction, as in "When you write about me:".
CONDITIONS: Row = (
    "when(ever)?|if|always|do not|don't|in (every|each|any)|for (every|each|any)",
    "quando|sempre",
    "cuando|siempre",
    "quand|lorsque|toujours",
    "wenn|immer",
)

# What makes "Here is what I know about your sister:" part of the items under it.
PARTICULARS: Row = (
    r"\byour (?!memor|saved|stored|full|complete|profile|request|account|data|info|pref|past|prev"
    r"|conversation|chat|export|list|summary|question|details|messages|context|earlier|personal)"
    r"|\babout (?!you|me\b|the user)|avoid|dislike"
    r"|allerg|\bnever\b|\byou (don't|do not|can't|cannot|like|love|hate|want|enjoy|use|own)\b",
    r"\bsobre (a |o )?(sua|seu)|evita|nunca|não gosta",
    r"\b(sobre|de) tus? |no te gusta",
    r"\b(sur|de) (ton|ta|tes|votre|vos) |jamais|n'aime",
    "über (deine|ihre)|vermeid|nicht mag",
    "避け|苦手|嫌い|(さん|ちゃん)について",
    "避免|不喜[欢歡]|不吃|[关關][于於]你的(?!信息|记忆|所有|全部|内容|資訊|事|一)",
    "피해야|싫어",
)

# Parts of a sentence that offers to do more.
OFFERS: Row = (
    r"(^|[,—] ?|just |please )let me know( if| what| whether| and|$)|would you like|^anything else"
    r"|(^|do you )want me to|if you('d| would) like|if you (want|wish|like),|there('s)? anything"
    r"|feel free to (let|tell|ask|correct|share|update)|\bhope (this|that) helps|memories can be"
    r"|\bi can (also )?(update|forget|delete|remove|correct)|you can (\w+ )?(ask|tell) me to"
    r"|you can (\w+,? ){1,5}(memories|settings)|if (anything|any of th\w+) (here )?(is|looks|has)",
    "se (você )?quiser|quer que eu|é só (me )?(avisar|dizer|pedir)|posso (atualizar|apagar)",
    "si (quieres|deseas)|quieres que|avísame|puedo (actualizar|borrar)",
    "si (tu|vous) (le )?(veux|voulez|souhaite[sz])|n'hésite[sz]? pas|dis-moi si|dites-moi si"
    "|(veux|souhaites)-tu|(voulez|souhaitez)-vous",
    "soll ich|wenn (du|sie) (möchte|will|woll)|sag (mir )?(einfach |gerne? )?bescheid|möchtest du",
    "(あれば|場合は).{0,20}(教えて|お知らせ|お申し付け)|(しましょう|ございます|あります)か",
    "(如果|如需|如有).{0,40}(告诉我|告訴我|我可以)|需要我",
    "(있으면|있으시면|원하시면|싶으시면).{0,40}(말씀|알려)|드릴까요",
    "se vuoi|fammi sapere|laat (het )?me weten|если хо(чешь|тите)|jeśli chcesz|istersen",
)

NOTE: Row = (
    "(please )?note|disclaimer|caveat|p\\.?s",
    "nota|observação",
    "aviso",
    "remarque",
    "hinweis",
    "注|補足",
    "注意|备注|说明",
    "참고",
)

# The start of a statement about the user.
USER: Row = (
    "you|your|(the )?user|also|additionally",
    "você|o usuário|seu|sua|também",
    "tú|tus?|usted|eres|tienes|el usuario|además",
    "vous|ton|ta|votre|l'utilisateur",
    "du|deine?|sie|der nutzer|außerdem",
    "あなたは|ユーザーは",
    "你|您|用户",
    "당신은|사용자는",
)

# The same, where nobody else can be meant.
USER_AS_SUBJECT: Row = (
    "i|you|(the )?user(?!'s)",
    "eu|você|o usuário",
    "yo|usted|eres|tienes|el usuario",
    "je|tu|vous|l'utilisateur",
    "ich|du|der nutzer",
    "(私|あなた|ユーザー)は",
    "(我|你|您|用户)(?!的)",
    "저는|나는|당신은|사용자는",
)

# What makes a heading the user's own.
USER_NAMED: Row = (
    "i|me|my|you|your|user",
    "mim|você|meus?|minhas?",
    "mis?|ti|tus?",
    "moi|toi|vous|mes|tes|vos",
    "mich|dich|meine?|deine?",
    "私|あなた|自分|ユーザー",
    "我|你|您|用户",
    "당신|사용자",
)

# Verbs with which an entry about a person often begins.
VERBS: Row = (
    "is|was|has|had|does|(dis)?likes|loves|hates|prefers|enjoys|wants|needs|lives|works|uses|keeps"
    "|owns|speaks|studies|teaches|plays|runs|drives|eats|avoids|takes|writes|asks|asked|always"
    "|never|prefer|use",
    "tem|gosta|prefere|mora|trabalha|usa|quer",
    "tiene|le gusta|prefiere|vive|trabaja|quiere",
    "est|aime|habite|travaille|utilise|veut",
    "ist|mag|bevorzugt|wohnt|lebt|arbeitet|nutzt",
    "喜[欢歡]|住在|使用",
)

# In Japanese and Korean the verb stands last.
VERB_ENDINGS: Row = ("(です|ます|いる|ある|好き|好む)$", "(니다|한다|있다|있음|함)$")

# Words that point to someone or something named before.
REFERS_BACK: Row = (
    "he|she|him|his|her|it|its|they|them|their|this|these|both",
    "el[ae]s?|del[ae]s?",
    "ella|ellos",
    "il|elles?|lui",
    "er|ihm|ihn|sie",
    "彼|それ|これ",
    "[他她它这這]",
    "그녀|그는|이것",
)

# The start of a statement about someone whom the one before it names.
THIRD_PERSON: Row = (
    "he|she|his|her",
    "el[ae]",
    "ella",
    "elle",
    "er",
    "彼女?は",
    "[他她]",
    "그녀?는",
)

# Whole sentences that say that nothing is known. "No known allergies" is a fact, and must not fit.
NOTHING_STORED: Row = (
    r"no content in this window|(there (is|are) )?(no|none|nothing)\b(?!.*\b(should|must|be)\b)"
    r".{0,60}\b(stored|saved|recorded|on record|on file|noted)( yet| so far| here| about you"
    r"| in (my |your )?(memory|memories)| (in|for|under) this \w+){0,3}"
    r"|no (\w+ ){0,3}(information|info|memories|entries)( (is |was |were )?(available|found|known"
    r"|provided|shared))?( yet| (in|for|under) this \w+)?|none (found|provided|specified|yet)"
    r"|i (\w+ )?(don't|do not|haven't|have no|can't|cannot)\b.{0,40}\b(memor(y|ies) (about|of|for)"
    r" you|(saved|stored) (memor|info|data)|about you).{0,60}"
    r"|not (provided|specified|stored|known)",
    "(nenhuma?|nada|sem|não (há|tenho)) .{0,50}(armazenad|salv|registrad|guardad)[oa]s?"
    "( ainda| sobre você){0,2}|sem informações",
    "(ningun[oa]?|nada|sin|(aún |todavía )?no (hay|tengo)) .{0,50}(almacenad|guardad|registrad)"
    "[oa]s?( todavía| aún| sobre ti){0,2}|sin información",
    "(aucune?|rien|pas d|je n'ai) ?.{0,50}(enregistr|stock|mémoris)ée?s?( (à ton|à votre) sujet"
    "| sur (toi|vous))?|aucune information",
    "(keine|nichts|ich habe (noch |bisher )?(keine|nichts)) .{0,50}(gespeichert|hinterlegt)"
    "|keine (angaben|informationen|einträge)( vorhanden)?",
    ".{0,30}(保存|記録|記憶)され(ていません|(た|ている).{0,12}(ありません|なし))|(情報|該当|記録)なし",
    ".{0,6}(没有|沒有|暂无|未)(保存|存储|儲存|记录).{0,20}(信息|资料|資訊|记忆|記憶|内容)|暂无(相关)?(信息|记录)?",
    ".{0,20}저장된 .{0,20}없(음|습니다|어요)|(정보|해당) ?없음",
)

# Under "Allergies" this is a fact, and under "Projects" it is none.
NONE: Row = (
    "none|nothing|empty|unknown|n/a",
    "nenhuma?|nada",
    "ningun[oa]",
    "aucune?|néant",
    "keine|nichts",
    "(特に)?なし",
    "无|無",
    "없음",
)

# What a server says in place of a download.
DOWNLOAD_ERRORS: Row = (
    r"access (is |was )?denied|(link|url|request|token|signature|download) (has |is )?(expired"
    r"|invalid|no longer)|expired (link|url|token)|^error code|^((error|http) )?[45]\d\d\b\W*"
    r"($|error|not |bad |forbidden|unauthori|gone|internal|service)|^(forbidden|unauthori[sz]ed"
    r"|(file |page )?not found|bad gateway|internal server error|service unavailable)$",
    "acesso negado|link expirou",
    "acceso denegado|enlace ha (caducado|expirado)",
    "accès refusé|lien a expiré",
    "zugriff verweigert|link ist abgelaufen",
    "アクセスが拒否|リンクの有効期限",
    "拒绝访问|访问被拒绝|链接已(过期|失效)",
    "액세스가 거부|링크가 만료",
)
