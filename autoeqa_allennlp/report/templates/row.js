// One question's list item: its answers, passages and review buttons.
const STATUS_LABELS = { accepted: "✓ Accepted", corrected: "✓ Corrected", no_answer: "✓ No answer" };
const formatPercent = (value) => `${Math.round(100 * value)}%`;

class QuestionRow {
  #expandedPassages = new Set();
  #passageElements = [];
  #answers = createElement("p", "answers");
  #passages = createElement("div", "");
  #status = createElement("span", "status");

  constructor(item) {
    this.item = item;
    this.saveButton = this.#createButton("save", "Save selection", () => this.saveSelection());
    this.saveButton.disabled = true;
    this.undoButton = this.#createButton("undo", "Undo", () => this.undoReview());
    this.actions = createElement("div", "actions",
      this.#createButton("accept", "Accept", () => this.acceptPrediction()),
      this.#createButton("no-answer", "No answer", () => this.markNoAnswer()),
      this.saveButton, this.undoButton, this.#status);
    const content = createElement("div", "", createElement("p", "question", item.question), this.#answers, this.#passages);
    this.element = createElement("li", "", content, renderFacts(item), this.actions);
    this.element.tabIndex = -1;
    this.#passages.onclick = ({ target }) => {
      if (!target.matches(".expand")) return;
      this.element.focus({ preventScroll: true });
      this.expandPassage(this.getPassage(target.parentElement));
    };
    this.render();
  }

  getPassage(element) { return this.item.passages[this.#passageElements.indexOf(element)]; }
  getPassageElement(passage) { return this.#passageElements[this.item.passages.indexOf(passage)]; }

  acceptPrediction() { this.#setReview(this.item.predicted); }
  markNoAnswer() { this.#setReview(null); }
  saveSelection() { this.#setReview(selection.span); }

  undoReview() {
    clearSelection();
    removeReview(this.item);
    refreshReviews(this.item.questionHash);
  }

  expandPassage(passage) {
    if (this.#expandedPassages.has(passage)) return;
    this.#expandedPassages.add(passage);
    this.render();
  }

  render() {
    const { item } = this;
    const review = getReview(item);
    const spansByClass = {
      predicted: item.predicted ? [item.predicted] : [],
      true: item.true,
      reviewed: review?.span ? [review.span] : [],
    };
    this.#passageElements = item.passages.map((passage) =>
      renderPassage(passage, spansByClass, this.#expandedPassages.has(passage)));
    this.#passages.replaceChildren(...this.#passageElements.flatMap((element, index) => [...renderSource(item, index), element]));
    if (!item.passages.length) this.#passages.append(createElement("p", "quiet", "No passage was found."));
    this.#answers.replaceChildren(...renderAnswers(item, review));
    this.#status.textContent = review ? STATUS_LABELS[review.status] : "";
    this.undoButton.disabled = !review;
    if (selection?.row === this) highlightSelection();
  }

  #setReview(span) {
    clearSelection();
    saveReview(this.item, span);
    refreshReviews(this.item.questionHash);
  }

  #createButton(className, label, handleClick) {
    const button = createElement("button", className, label);
    button.onclick = () => {
      this.element.focus({ preventScroll: true }); // a button loses the focus when it is disabled
      handleClick();
    };
    return button;
  }
}

function renderAnswers(item, review) {
  const marks = [createElement("mark", "predicted answer", item.answer || "No answer")];
  if (item.verdict && item.verdict !== "exact") {
    marks.push(createElement("mark", "true", item.references.join(" / ") || "No answer"));
  }
  if (review?.status === "corrected") marks.push(createElement("mark", "reviewed", getSpanText(item, review.span)));
  return marks.map((mark) => createElement("span", "", mark)); // inline, to highlight line by line
}

function renderSource(item, index) {
  if (!item.hasSources) return [];
  const { source, heading } = item.passages[index];
  const origin = source ? `From ${source}` : `Passage ${index + 1}`;
  return [createElement("p", "source quiet", heading ? `${origin} · ${heading}` : origin)];
}

function renderFacts(item) {
  const facts = createElement("p", "facts quiet");
  if (item.verdict) {
    const label = item.verdict === "partial" ? `partial, F1 ${formatPercent(item.f1)}` : item.verdict;
    facts.append(createElement("span", `verdict ${item.verdict}`, label));
  }
  if (item.predicted) facts.append(createElement("span", "confidence", `${formatPercent(item.confidence)} sure`));
  if (item.answerType) facts.append(createElement("span", "answer-type", `type: ${item.answerType}`));
  facts.append(createElement("span", "", item.id ? `id ${item.id}` : `question ${item.number}`));
  return facts;
}
