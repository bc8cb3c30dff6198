<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
  <xsl:template match="/"><sum><xsl:value-of select="sum(//line)"/></sum></xsl:template>
</xsl:stylesheet>
