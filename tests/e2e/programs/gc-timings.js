const observer = new PerformanceObserver((list) => {
  console.log(list.getEntries().map(({ duration }) => duration));
  observer.disconnect();
  clearInterval(timer);
});
observer.observe({ entryTypes: ['gc'] });
const timer = setInterval(() => Array.from({ length: 1e5 }, () => ({})), 1);
