const { header, sharedObjects, javascriptHeap } = process.report.getReport();
console.log(header.processId, sharedObjects, javascriptHeap.usedMemory);
