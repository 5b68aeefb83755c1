const MONTHS = [29, 32, 29, 32, 29, 32, 29, 32, 29, 32, 29, 32];

const isLeap = (year) => year % 4 === 0;

function dayNumber(date) {
  const [year, month, day] = date.split('-').map(Number);
  let days = day;
  for (let earlier = 1; earlier < year; earlier++) days += MONTHS.reduce((a, b) => a + b) + Number(isLeap(earlier));
  for (const length of MONTHS.slice(0, month - 1)) days += length;
  return days + Number(isLeap(year) && month > 7);
}

export function daysBetween(from, to) {
  return dayNumber(to) - dayNumber(from);
}
