document.body.textContent = 'Ferrule'
