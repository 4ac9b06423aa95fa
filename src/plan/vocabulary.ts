// The words that plans use for their parts, in widely written languages. Structure finds the
// candidate steps in any language; these words only choose between the candidates.

/** Matches any of `words` as a whole word. Scripts that are written without spaces need no gap. */
function anyOf(words: string, before = "", after = ""): RegExp {
  const letter = "[\\p{sc=Latin}\\p{sc=Cyrillic}]";
  const choices = words.trim().split(/\s*[,\n]\s*/);
  return new RegExp(`${before}(?<!${letter})(?:${choices.join("|")})(?!${letter})${after}`, "iu");
}

const CRITERIA_WORDS = `acceptance(?: (?:criteri\\p{L}+|scenarios|tests?|checklist))?, ac, dod
  (?:success|exit|completion|done) criteri\\p{L}+, criteria, definition of done, done when
  crit[eéè]r\\p{L}+(?: (?:de |di |d['’])\\p{L}+)?, defini\\p{L}+ de (?:hecho|terminado|pronto)
  aceite, (?:akzeptanz|abnahme|erfolgs|acceptatie)[ck]riteri\\p{L}+, kryteria \\p{L}+
  критери\\p{L}+ \\p{L}+, kabul kriterleri, kriteria \\p{L}+, tiêu chí [\\p{L} ]+
  (?:验收|驗收|完成|成功)(?:标准|標準|条件|條件), 验收, 驗收, (?:受け?入れ?|完了|成功)(?:基準|条件)
  (?:완료|인수|수용|성공) ?(?:기준|조건)`;

/** A whole heading or label that introduces acceptance criteria. */
export const CRITERIA = anyOf(CRITERIA_WORDS, "^", "$");

/** A heading whose section explains the work, and holds none. */
export const NARRATIVE = anyOf(
  `${CRITERIA_WORDS}, background, context\\p{L}?, overview, summary, introduction, motivation
  goals?, non-?goals?, objectives?, purpose, problems?(?: statement)?, scope, assumptions?
  current (?:state|status|situation|behaviou?r), constraints?, risks?, notes?, references?
  (?:open )?questions, decisions?, considerations, alternatives, options, dependencies, findings
  prerequisites, architecture, (?:tech(?:nology)? )?stack, files(?: (?:to )?\\p{L}+)?, benefits
  verification(?: plan)?, success metrics, (?:table of )?contents, appendix, glossary, root cause, rollback
  (?:out of|not in) scope, (?:file|project|directory) structure, current \\p{L}+, design decisions
  fuera de alcance, fora d[eo] escopo, estru[ct]+ura, problemas?, 摘要, 요약, 现状分析, 技术选型
  resumen, resumo, résumé, objetivos?, objectifs?, alcance, escopo, estado a[ct]+ual, riesgos
  riscos, risques, notas, archivos, arquivos, fichiers, tecnolog[ií]as?, arquite[ct]+ura
  vis[ãi][oó]n? ge\\p{L}+, decis\\p{L}+s, refer[eê]ncias, verifica\\p{L}+, premissas, contesto
  obiettiv[oi], rischi, hintergrund, kontext, ziele?, risiken, dateien, überblick, ausgangslage
  контекст, цел[ьи], риски, файлы, обзор, архитектура, стек, 背景, 目标, 目標, 目的, 概述, 概要
  现状, 現状, 风险, 風險, リスク, 文件清单, 涉及文件, 対象ファイル, 技术栈, 注意事项, 参考, 范围
  배경, 목표, 개요, 리스크, 위험, 참고`,
  "^(?:(?:key|known|technical|design|critical|affected|relevant|modified|executive|main) |\\p{sc=Han}{1,4})?",
  "(?:$|\\s*[^\\p{L}\\s]|\\s(?:and|y|e|et|und|и|및)\\s|[与和及と])",
);

/** A heading that introduces the work. */
export const WORK = anyOf(`implementation, steps, tasks?, to-?dos?, plan, phases, changes, work
  roadmap, milestones, approach, execution, fixes, actions?, backlog, pasos, passos, tareas, tarefas
  fases, etapas, cambios, mudanças, alterações, implementa\\p{L}+, plano, execução, étapes, tâches
  implémentation, schritte, aufgaben, umsetzung\\p{L}*, änderungen, phasen, fasi, passi, piano
  шаги, задачи, этапы, план, реализаци\\p{L}, 步骤, 步驟, 任务, 任務, 实施, 实现, 實作, 计划, 計畫
  改动, 手順, タスク, 実装, 作業, 計画, 変更内容, 구현, 작업, 단계, 계획`);

/** The word for one step, as opposed to a phase, which may hold several. */
export const STEP = anyOf(
  `step, task, paso, passo, tarea, tarefa, tâche, schritt, aufgabe, stap, taak, krok, zadanie, шаг
  крок, задача, adım, görev, langkah, bước, 步骤, 步驟, 步, 任务, 任務, ステップ, タスク, 手順, 작업`,
  "^",
  "$",
);

export const PHASE = anyOf(
  `phase, fase, faza, faz, fáze, stage, milestone, sprint, etapa, étape, etap, hito, marco, фаза
  этап, етап, aşama, tahap, giai đoạn, 阶段, 階段, 阶, 階, フェーズ, 段階, 단계`,
  "^",
  "$",
);

/** Things that plans number, and that are not work to do. */
export const NOT_WORK = anyOf(
  `options?, alternat\\p{L}+, approach, risk, example, question, q, decision, adr, appendix, table
  figure, note, scenario, (?:use |test |edge )?case, persona, layer, rule, principle, n?fr, rn?f, req
  ac, op[cç]\\p{L}+, riesgo, risco, risque, risiko, ejemplo, exemplo, decis\\p{L}+, anexo, вариант
  риск, 方案, 风险, 附录, 场景, 案`,
  "^",
  "$",
);

const CALLED_OFF_WORDS = `cancell?ed, deferred, postponed, abandoned, dropped, descoped
  (?:won['’]?t|will not)[ _-]?(?:do|fix|implement), not (?:doing|planned), cancelad[oa]s?
  descartad[oa]s?, adiad[oa]s?, pospuest[oa]s?, annulée?s?, verworfen, zurückgestellt
  отменено, отложено, 已取消, 暂缓, 不做, 中止, 見送り, 취소, 보류`;

/** A whole status that calls work off. */
export const CALLED_OFF_STATUS = anyOf(CALLED_OFF_WORDS, "^", "$");

/** A heading over work that was called off. */
export const CALLED_OFF_HEADING = anyOf(
  `${CALLED_OFF_WORDS}, out of scope, non-?goals, fuera de alcance, fora d[eo] escopo`,
  "^\\P{L}*",
  "(?: (?:items|tasks|work|ideas|features))?(?:\\P{L}*$|\\s*[(/:—–]| (?:-|to|for|until) )",
);

/** A note in a title, or a status line, that calls work off: "(cancelled)", "Status: Deferred". */
export const CALLED_OFF_NOTE = anyOf(
  CALLED_OFF_WORDS,
  "(?:[[(]|\\s[-—–]\\s|^status\\s?:)\\P{L}{0,6}(",
  ")(?:\\s*(?:[\\]:—–]|\\)\\P{L}*$|\\):|$)| (?:-|to|until) )",
);
