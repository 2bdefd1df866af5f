// A click enlarges a figure. In a table that scrolls, the standing or the verdict stays in sight.
for (const image of document.images) {
  image.onclick = () => image.classList.toggle("enlarged");
}
for (const table of document.querySelectorAll("table")) {
  const column = [...table.rows[0].cells].findIndex((cell) =>
    /^(Standing|Verdict)$/.test(cell.textContent.trim()),
  );
  for (const row of table.rows) row.cells[column]?.classList.add("standing");
}
