const show = () =>
  console.log(Intl.DateTimeFormat().resolvedOptions().timeZone, String(new Date()));
show();
console.log(new Date().toLocaleString(), new Date().getTimezoneOffset(), Date.now());
process.env.TZ = 'America/St_Johns';
show();
