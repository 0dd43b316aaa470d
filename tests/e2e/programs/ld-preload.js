console.log(JSON.stringify({ preload: process.env.LD_PRELOAD, token: process.env.TOKEN }));
